exports.AppModule = require('./define.cjs')({
  common: require('@nestjs/common'),
  typeorm: require('@nestjs/typeorm'),
  queuety: require('nestjs-queuety'),
});

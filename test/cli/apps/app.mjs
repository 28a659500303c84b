import * as common from '@nestjs/common';
import * as typeorm from '@nestjs/typeorm';
import * as queuety from 'nestjs-queuety';
import define from './define.cjs';

export const AppModule = define({ common, typeorm, queuety });

import { Module } from '@nestjs/common';

export { AppModule as WorkerModule } from './app.mjs';
export class OtherModule {}
Module({ imports: [] })(OtherModule);

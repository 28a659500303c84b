// What the manual's examples may use without declaring it. Only compiled, and never run.
import { Dispatchable, type JobContext, type QueuetyService } from 'nestjs-queuety';
import type { DataSource, DataSourceOptions } from 'typeorm';

// For examples that show no imports.
export { AsyncLocalStorage } from 'node:async_hooks';
export { Controller, Get, Injectable, Logger, ServiceUnavailableException } from '@nestjs/common';
export { NestFactory } from '@nestjs/core';
export { Test } from '@nestjs/testing';
export { TypeOrmModule } from '@nestjs/typeorm';
export * from 'nestjs-queuety';

// For all examples: the app that they are about.
export declare const test: (name: string, run: () => Promise<void>) => void;
export declare const expect: (value: unknown) => { toEqual(other: unknown): void };

export type SendEmail = { to: string };
export type Product = { tenant: string; sku: string };
export type Message = { receipt: string };

// The examples are one program, so the one that adds a name here would otherwise forbid all the others.
declare module 'nestjs-queuety' {
  interface QueuetyJobs {
    send_email: SendEmail;
    sync_product: Product;
    import_pages: { pages: number };
    build_report: undefined;
  }
}

export declare class AppModule {}
export declare class SettingsModule {}
export declare class Settings {
  runsJobs: boolean;
  lease: string;
}
export declare class Order {
  id: number;
  email: string;
  label: string;
}
export declare class OrdersService {
  place(email: string): Promise<void>;
}
export declare class Mailer {
  send(email: SendEmail, options?: { signal: AbortSignal }): Promise<void>;
}
export declare class CatalogService {
  importFrom(supplierId: number, signal: AbortSignal): Promise<void>;
  importPage(page: number): Promise<void>;
  sync(product: Product): Promise<void>;
}
export declare class SendEmailHandler {
  handle(payload: SendEmail, job: JobContext): Promise<void>;
}
export declare class ImportProductsJob extends Dispatchable {
  constructor(supplierId: number);
  handle(job: JobContext): Promise<void>;
}

export declare const queuety: QueuetyService;
export declare const dataSource: DataSource;
export declare const databaseOptions: DataSourceOptions;
export declare const mailer: Mailer;
export declare const catalog: CatalogService;
export declare const alerts: { raise(text: string): Promise<void> };
export declare const reports: { build(signal: AbortSignal): Promise<string>; buildFor(day: Date): Promise<void> };
export declare const carrier: { buyLabel(orderId: number, options: { idempotencyKey: number }): Promise<string> };
export declare const broker: {
  relay(message: Message, signal: AbortSignal): Promise<void>;
  extend(receipt: string, seconds: number, signal: AbortSignal): Promise<void>;
};
export declare const id: number, to: string, tenant: string, sku: string;

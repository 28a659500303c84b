export { QueuetyDashboardModule } from './dashboard.module.js';
export type { QueuetyDashboardOptions } from './dashboard.options.js';

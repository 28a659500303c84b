import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('sample_orders')
export class Order {
  @PrimaryGeneratedColumn()
  id!: number;

  @Column()
  email!: string;

  @Column()
  express!: boolean;

  @Column({ type: 'varchar', default: 'placed' })
  status!: 'placed' | 'packed' | 'shipped';
}

/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_batches` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `created_at` bigint(20) NOT NULL,
  `finished_at` bigint(20) DEFAULT NULL,
  `total` int(11) NOT NULL,
  `completed` int(11) NOT NULL,
  `failed` int(11) NOT NULL,
  `cancelled` int(11) NOT NULL,
  `name` varchar(300) DEFAULT NULL,
  `plan` longtext NOT NULL,
  PRIMARY KEY (`id`),
  KEY `queuety_batches_age` (`finished_at`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_batches` VALUES
(1,1577836799767,NULL,2,1,0,0,'import','{\"allowFailures\":false,\"callbacks\":[{\"on\":\"onFinish\",\"payload\":\"\\\"from the dump\\\"\",\"hook\":\"queuety:callback:BatchFinished\"}]}');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_bundles` (
  `id` bigint(20) NOT NULL,
  `first_id` bigint(20) NOT NULL,
  `shelf` bigint(20) NOT NULL,
  `age` bigint(20) NOT NULL,
  `batch_id` bigint(20) DEFAULT NULL,
  `group_key` bigint(20) DEFAULT NULL,
  `status` int(11) NOT NULL,
  `queue` varchar(300) NOT NULL,
  `handler` varchar(300) NOT NULL,
  `steps` longtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `queuety_bundles_shelf` (`shelf`,`id`,`first_id`),
  KEY `queuety_bundles_age` (`age`),
  KEY `queuety_bundles_batch` (`batch_id`,`id`,`first_id`),
  KEY `queuety_bundles_group` (`group_key`,`id`,`first_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_bundles` VALUES
(1,1,779903878199444,1577836799799,NULL,NULL,0,'default','step',NULL),
(2,2,480003855128737,283273880157602,NULL,NULL,1,'default','fail',NULL),
(5,5,779903878199446,564748856868212,NULL,NULL,2,'default','step',NULL),
(7,7,779903878199444,1577836799799,1,NULL,0,'default','step',NULL),
(9,9,779903878199444,1577836799815,NULL,NULL,0,'default','step',NULL);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_edges` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `parent` bigint(20) NOT NULL,
  `child` bigint(20) NOT NULL,
  `unchecked` int(11) DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `queuety_edges_parent` (`parent`),
  KEY `queuety_edges_child` (`child`),
  KEY `queuety_edges_unchecked` (`unchecked`,`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_edges` VALUES
(1,2,3,NULL),
(2,11,12,NULL);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_history` (
  `id` bigint(20) NOT NULL,
  `finished_at` bigint(20) NOT NULL,
  `lane` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL DEFAULT (timestampdiff(MICROSECOND,'1970-01-01',utc_timestamp(3)) DIV 1000),
  `run_at` bigint(20) NOT NULL DEFAULT (timestampdiff(MICROSECOND,'1970-01-01',utc_timestamp(3)) DIV 1000),
  `started_at` bigint(20) NOT NULL DEFAULT 0,
  `batch_id` bigint(20) DEFAULT NULL,
  `group_key` bigint(20) DEFAULT NULL,
  `priority` int(11) NOT NULL DEFAULT 0,
  `flags` int(11) NOT NULL DEFAULT 0,
  `attempts` int(11) NOT NULL DEFAULT 0,
  `max_attempts` int(11) DEFAULT NULL,
  `status` int(11) NOT NULL,
  `queue` varchar(300) NOT NULL,
  `handler` varchar(300) NOT NULL,
  `unique_key` varchar(32) DEFAULT NULL,
  `options` longtext DEFAULT NULL,
  `limits` longtext DEFAULT NULL,
  `errors` longtext DEFAULT NULL,
  `progress` longtext DEFAULT NULL,
  `payload` longtext DEFAULT NULL,
  `result` longtext DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_history` VALUES
(1,1577836799796,6239231025595552,1577836799750,1577836799750,1577836799791,NULL,NULL,0,0,1,3,0,'default','step',NULL,NULL,NULL,NULL,NULL,'~{\"label\":\"completed\",\"values\":{\"at\":[\"Date\",\"0\"],\"big\":[\"BigInt\",\"1180591620717411303424\"],\"map\":[\"Map\",[1,2]],\"text\":\"it\'s \\\\ \\\"wörld\\\" 🌍 \\u0000\"}}','~{\"label\":\"completed\",\"values\":{\"at\":[\"Date\",\"0\"],\"big\":[\"BigInt\",\"1180591620717411303424\"],\"map\":[\"Map\",[1,2]],\"text\":\"it\'s \\\\ \\\"wörld\\\" 🌍 \\u0000\"}}'),
(2,1577836799805,3840030841029889,1577836799752,1577836799752,1577836799791,NULL,NULL,0,1032,1,1,1,'default','fail',NULL,NULL,NULL,'[{\"attempt\":1,\"at\":1577836799802,\"name\":\"RangeError\",\"message\":\"Out of stock\",\"stack\":\"RangeError: Out of stock\"}]',NULL,'{\"label\":\"buried\"}',NULL),
(5,1577836799759,6239231025595552,1577836799756,1577836799756,0,NULL,NULL,0,0,0,3,2,'default','step',NULL,NULL,NULL,NULL,NULL,'{\"label\":\"cancelled\"}',NULL),
(7,1577836799796,6239231025595552,1577836799767,1577836799767,1577836799791,1,NULL,0,512,1,3,0,'default','step',NULL,NULL,NULL,NULL,NULL,'{\"label\":\"member done\"}','{\"label\":\"member done\"}'),
(9,1577836799812,6239231025595554,1577836799771,1577836799771,1577836799799,NULL,NULL,0,256,1,3,0,'default','step',NULL,'{\"rateLimit\":[1,2840184000000],\"rateLimitKey\":\"api\"}','{\"rules\":[{\"kind\":\"rate\",\"key\":\"key:api\",\"max\":1,\"windowMs\":2840184000000}]}',NULL,NULL,'{\"label\":\"within rate\"}','{\"label\":\"within rate\"}');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_jobs` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `line` bigint(20) DEFAULT NULL,
  `place` bigint(20) NOT NULL DEFAULT 0,
  `gate` bigint(20) NOT NULL DEFAULT 0,
  `worker` bigint(20) NOT NULL DEFAULT 0,
  `claim` bigint(20) NOT NULL DEFAULT 0,
  `lane` bigint(20) NOT NULL,
  `created_at` bigint(20) NOT NULL DEFAULT (timestampdiff(MICROSECOND,'1970-01-01',utc_timestamp(3)) DIV 1000),
  `run_at` bigint(20) NOT NULL DEFAULT (timestampdiff(MICROSECOND,'1970-01-01',utc_timestamp(3)) DIV 1000),
  `started_at` bigint(20) NOT NULL DEFAULT 0,
  `batch_id` bigint(20) DEFAULT NULL,
  `group_key` bigint(20) DEFAULT NULL,
  `priority` int(11) NOT NULL DEFAULT 0,
  `flags` int(11) NOT NULL DEFAULT 0,
  `attempts` int(11) NOT NULL DEFAULT 0,
  `max_attempts` int(11) DEFAULT NULL,
  `blockers` int(11) NOT NULL DEFAULT 0,
  `queue` varchar(300) NOT NULL,
  `handler` varchar(300) NOT NULL,
  `unique_key` varchar(32) DEFAULT NULL,
  `options` longtext DEFAULT NULL,
  `limits` longtext DEFAULT NULL,
  `errors` longtext DEFAULT NULL,
  `progress` longtext DEFAULT NULL,
  `payload` longtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `queuety_jobs_line` (`line`,`place`,`id`)
) ENGINE=InnoDB AUTO_INCREMENT=19 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_jobs` VALUES
(3,NULL,0,0,0,0,6239231025595552,1577836799752,1577836799752,0,NULL,NULL,0,0,0,3,1,'default','step',NULL,'{\"dependsOn\":[2]}',NULL,NULL,NULL,'{\"label\":\"behind buried\"}'),
(4,-1,1577840399802,0,0,0,3840030841029888,1577836799755,1577840399802,1577836799791,NULL,NULL,0,8,1,3,0,'default','fail',NULL,'{\"backoff\":[3600000]}',NULL,'[{\"attempt\":1,\"at\":1577836799802,\"name\":\"RangeError\",\"message\":\"Out of stock\",\"stack\":\"RangeError: Out of stock\"}]',NULL,'{\"label\":\"retrying\"}'),
(8,8148212122657856,0,0,0,0,8148212122657856,1577836799767,1577836799767,0,1,NULL,0,512,0,3,0,'paused','step',NULL,NULL,NULL,NULL,NULL,'{\"label\":\"member paused\"}'),
(10,6239231025595554,108674470635305,108674470635305,0,0,6239231025595554,1577836799772,1577836799772,0,NULL,NULL,0,256,0,3,0,'default','step',NULL,'{\"rateLimit\":[1,2840184000000],\"rateLimitKey\":\"api\"}','{\"rules\":[{\"kind\":\"rate\",\"key\":\"key:api\",\"max\":1,\"windowMs\":2840184000000}]}',NULL,NULL,'{\"label\":\"over rate\"}'),
(11,NULL,2440131671687887,2440131671687887,673724022520824,3440618140400553,1501634609654978,1577836799839,1577836799839,1577836799849,NULL,4113996386213113,0,1280,1,3,0,'default','hold',NULL,'{\"concurrencyGroup\":\"tenant\",\"concurrencyLimit\":1}','{\"rules\":[{\"kind\":\"concurrency\",\"key\":\"group:tenant\",\"max\":1}],\"group\":\"tenant\"}',NULL,'{\"done\":40}','{\"label\":\"processing\"}'),
(12,NULL,0,0,0,0,6239231025595552,1577836799897,1577836799897,0,NULL,NULL,0,0,0,3,1,'default','step',NULL,'{\"dependsOn\":[11]}',NULL,NULL,NULL,'{\"label\":\"behind processing\"}'),
(13,6239231025595554,2440131671687887,2440131671687887,0,0,6239231025595554,1577836799899,1577836799899,0,NULL,4113996386213113,0,256,0,3,0,'default','step',NULL,'{\"concurrencyGroup\":\"tenant\",\"concurrencyLimit\":1}','{\"rules\":[{\"kind\":\"concurrency\",\"key\":\"group:tenant\",\"max\":1}],\"group\":\"tenant\"}',NULL,NULL,'{\"label\":\"same group\"}'),
(14,1246019189111712,0,0,0,0,1246019189111712,1577836799901,1577836799901,0,NULL,NULL,0,0,0,3,0,'idle','step',NULL,NULL,NULL,NULL,NULL,'{\"label\":\"low\"}'),
(15,1246019189111736,0,0,0,0,1246019189111736,1577836799903,1577836799903,0,NULL,NULL,3,0,0,3,0,'idle','step',NULL,NULL,NULL,NULL,NULL,'{\"label\":\"urgent\"}'),
(16,1246019189111712,0,0,0,0,1246019189111712,1577836799913,1577836799913,0,NULL,NULL,0,128,0,3,0,'idle','step','0uQ42PUA-wjkzgi83V_WkLjn',NULL,NULL,NULL,NULL,'{\"label\":\"unique\"}'),
(17,-1,4639087447058,0,0,0,6239231025595552,1577836799918,4639087447058,0,NULL,NULL,0,0,0,3,0,'default','step',NULL,NULL,NULL,NULL,NULL,'{\"label\":\"delayed\"}'),
(18,1501837200864899,0,0,0,0,1501837200864899,1577836799931,1577836799931,0,NULL,NULL,0,16387,0,NULL,0,'default','elsewhere',NULL,NULL,NULL,NULL,NULL,'{\"label\":\"unresolved\"}');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_keys` (
  `id` varchar(32) NOT NULL,
  `job_id` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_keys` VALUES
('0uQ42PUA-wjkzgi83V_WkLjn',16);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_locks` (
  `id` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_locks` VALUES
(0),
(1),
(2),
(3),
(4),
(5),
(6),
(7),
(8),
(9),
(10),
(11),
(12),
(13),
(14),
(15),
(16),
(17),
(18),
(19),
(20),
(21),
(22),
(23),
(24),
(25),
(26),
(27),
(28),
(29),
(30),
(31),
(32),
(33),
(34),
(35),
(36),
(37),
(38),
(39),
(40),
(41),
(42),
(43),
(44),
(45),
(46),
(47),
(48),
(49),
(50),
(51),
(52),
(53),
(54),
(55),
(56),
(57),
(58),
(59),
(60),
(61),
(62),
(63);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_migrations` (
  `id` bigint(20) NOT NULL,
  `applied_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_migrations` VALUES
(1,1577836799744);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_pauses` (
  `id` bigint(20) NOT NULL,
  `queue` varchar(300) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_pauses` VALUES
(2949567813056282,'paused');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_schedules` (
  `id` bigint(20) NOT NULL,
  `next_at` bigint(20) DEFAULT NULL,
  `last_at` bigint(20) DEFAULT NULL,
  `decorated` int(11) NOT NULL,
  `name` varchar(300) NOT NULL,
  `handler` varchar(300) NOT NULL,
  `timing` longtext NOT NULL,
  `context` longtext DEFAULT NULL,
  `payload` longtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `queuety_schedules_next` (`next_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_schedules` VALUES
(759372195498518,1577840399933,NULL,0,'hourly','step','{\"cron\":null,\"everyMs\":3600000,\"timezone\":\"UTC\",\"overlap\":\"skip\",\"catchUp\":\"latest\"}',NULL,'{\"label\":\"tick\"}');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_tallies` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `period` bigint(20) NOT NULL,
  `sums` longtext NOT NULL,
  PRIMARY KEY (`id`),
  KEY `queuety_tallies_period` (`period`)
) ENGINE=InnoDB AUTO_INCREMENT=8 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_tallies` VALUES
(6,0,'[[\"default\",\"step\",[3,0,1]],[\"default\",\"fail\",[0,1,0]]]'),
(7,29981724,'[[\"step\",[3,0,0,[1.11,9,1,11,1,12,1],[108.23,36,1,37,1,38,1]]],[\"fail\",[0,2,1,[0.78,11,1,12,1],[81.89,38,2]]]]');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_tombstones` (
  `id` bigint(20) NOT NULL,
  `removed_at` bigint(20) NOT NULL,
  PRIMARY KEY (`id`),
  KEY `queuety_tombstones_age` (`removed_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_tombstones` VALUES
(6,1577836799764);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_usage` (
  `holder` bigint(20) NOT NULL,
  `limit_key` bigint(20) NOT NULL,
  `units` bigint(20) NOT NULL,
  `used_at` bigint(20) NOT NULL,
  `expires_at` bigint(20) DEFAULT NULL,
  `window_ms` bigint(20) DEFAULT NULL,
  `rule` longtext NOT NULL,
  PRIMARY KEY (`holder`,`limit_key`),
  KEY `queuety_usage_key` (`limit_key`,`used_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_usage` VALUES
(-2711146213499214,3606724493271815,1,1577836799824,4639087446964,2840184000000,'[\"rate\",\"key:api\",1]'),
(11,3148382211255982,1,1577836799847,NULL,NULL,'[\"concurrency\",\"group:tenant\",1]');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `queuety_workers` (
  `id` bigint(20) NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  `state` int(11) NOT NULL,
  `profile` longtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `queuety_workers` VALUES
(673724022520824,1577836799841,1577836799841,1577836829841,0,'{\"host\":\"worker\",\"pid\":28491,\"queues\":[\"default\"],\"concurrency\":10,\"handlers\":[\"queuety:callback:BatchFinished\",\"step\",\"fail\",\"hold\"],\"schedules\":[]}');

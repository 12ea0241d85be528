// Redis syncs its log once a second, as it does by default. A power loss takes the writes since.
(import 'redis.jsonnet') + { appendfsync:: 'everysec' }

// PostgreSQL's REPEATABLE READ is snapshot isolation.
(import 'serializable.jsonnet') + { isolation:: 'repeatable read', history+: { consistency: 'snapshot-isolation' } }

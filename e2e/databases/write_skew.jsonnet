// REPEATABLE READ is not serializable: it shows G2.
(import 'serializable.jsonnet') + { isolation:: 'repeatable read' }

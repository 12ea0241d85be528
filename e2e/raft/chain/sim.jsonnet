local sf = import 'seedfall.libsonnet';
sf.recommended + (import 'world.libsonnet')

"""A stand-in."""

load(":native.bzl", "NativeProtoInfo")

ProtoInfo = NativeProtoInfo

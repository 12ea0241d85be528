"""A stand-in."""

load(":native.bzl", "NativeCcInfo")

CcInfo = NativeCcInfo

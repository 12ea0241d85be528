"""The public rules of seedfall. See docs/rules.md."""

load("//rules/private:image.bzl", _seedfall_image = "seedfall_image")
load("//rules/private:macro.bzl", _seedfall_test = "seedfall_test")
load("//rules/private/toolchain:compat.bzl", _seedfall_compat = "seedfall_compat")

seedfall_compat = _seedfall_compat
seedfall_image = _seedfall_image
seedfall_test = _seedfall_test

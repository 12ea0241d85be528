"""Tests of the check on the shape of rules_go."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")
load("//rules/private/toolchain:archive.bzl", "emit_archive")

def _other_rules_go_impl(_ctx):
    emit_archive(struct(actions = None, env = {}, mode = struct(goarch = "wasm")))

_other_rules_go = rule(implementation = _other_rules_go_impl)

def _refusal_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, "does not work with this version of rules_go: its context has no mode.goos. Use rules_go 0.60.0 to 0.65.0")
    return analysistest.end(env)

_refusal_test = analysistest.make(_refusal_impl, expect_failure = True)

def shape_test(name):
    """Declares a test that a rules_go whose structs lack a field is refused by name."""
    _other_rules_go(name = name + "_subject", tags = ["manual"])
    _refusal_test(name = name, size = "small", target_under_test = name + "_subject")

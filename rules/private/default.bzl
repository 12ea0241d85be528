"""The config of a test that names none."""

load("@bazel_skylib//rules:expand_template.bzl", "expand_template")

visibility("//rules/...")

_WORKLOADS = ["client", "workload"]

def default_config(name, binaries, test, **kwargs):
    """Chooses a config, or writes one.

    Args:
      name: the name of the seedfall_test.
      binaries: the names of its programs.
      test: its go_test, or None.
      **kwargs: attributes of a helper target.

    Returns:
      The label of the config.
    """
    if test:
        if binaries:
            fail("%s: config is required with both test and binaries" % name)
        return Label("//internal/defaults:go_test.jsonnet")
    workloads = [binary for binary in binaries if binary in _WORKLOADS]
    if len(workloads) != 1:
        fail(('%s: with no config, exactly one of binaries must be named "client" or "workload", to drive the others. ' +
              "`bazel run @seedfall -- init LABEL` writes a workload and a config for a server.") % name)
    hosts = {}
    for binary in binaries:
        if binary in workloads:
            continue
        host = binary.replace("_", "-").lower()
        if host in hosts:
            fail("%s: with no config, the binaries %r and %r would both be the node %r. Rename one, or write a config." %
                 (name, hosts[host], binary, host))
        hosts[host] = binary
    config = name + ".default.jsonnet"
    expand_template(
        name = name + ".default",
        template = Label(":default.jsonnet"),
        out = config,
        substitutions = {
            "'WORKLOAD'": json.encode(workloads[0]),
            "{ HOST: 'BINARY' }": json.encode(hosts),
        },
        visibility = ["//visibility:private"],
        **kwargs
    )
    return config

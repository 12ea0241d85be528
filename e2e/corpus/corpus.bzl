"""Declares a system's sweep beside the one that must fail."""

load("@seedfall//rules:defs.bzl", "seedfall_test")

def corpus_tests(name, binaries, config, broken, seeds = "1-100", broken_seeds = "1-10", deps = []):
    """Declares NAME_test, which passes, and a manual test for each config that breaks it.

    Args:
      name: The start of the passing test's name.
      binaries: As in seedfall_test.
      config: The world that the system survives.
      broken: Names, each of a config NAME.jsonnet, which may import `config`, and of its test NAME_test.
      seeds: The seeds of the passing test.
      broken_seeds: The seeds of each that fails.
      deps: As in seedfall_test.
    """
    seedfall_test(name = name + "_test", binaries = binaries, config = config, seeds = seeds, deps = deps)
    for buggy in broken:
        seedfall_test(
            name = buggy + "_test",
            binaries = binaries,
            config = buggy + ".jsonnet",
            seeds = broken_seeds,
            tags = ["manual"],
            deps = deps + [config],
        )

def finding_tests(name, binaries, fixed, deps, seeds, fixed_seeds = "1-100"):
    """Declares NAME_test, which is manual and fails, and its control NAME_fixed_test. Both run NAME.jsonnet.

    Args:
      name: The start of the names of the tests and of their config.
      binaries: As in seedfall_test.
      fixed: The binaries that the control replaces.
      deps: As in seedfall_test.
      seeds: The seeds of the test that fails.
      fixed_seeds: The seeds of the control.
    """
    config = name + ".jsonnet"
    seedfall_test(name = name + "_test", binaries = binaries, config = config, seeds = seeds, tags = ["manual"], deps = deps)
    seedfall_test(name = name + "_fixed_test", binaries = binaries | fixed, config = config, seeds = fixed_seeds, deps = deps)

// Package action holds the subcommands that Bazel runs. They are hidden, and private between rules/ and the
// runner, which are always of the same version. This comment is their contract.
//
// Any argument of the form @FILE stands for the lines of FILE (Bazel's "multiline" format). An action exits 0 if it
// wrote its outputs, 2 on bad usage or a bad config, and 3 if it has no answer. It makes missing parent directories.
// Each takes --engine auto|wazero, which overrides the manifest's.
//
// # Preparing a guest
//
//	seedfall action prepare --wasm FILE --out FILE --cache DIR [--name LABEL]
//
// rewrites the linked guest --wasm into --out, and compiles it into the directory --cache (a tree artifact). If it
// has to fall back to wazero, it says why on stderr. --engine changes only --cache, so a guest's digest stays the same.
//
// # Preparing a guest for the debugger
//
//	seedfall action probe --wasm FILE --out FILE --cache DIR --symbols FILE ARCHIVE...
//
// is prepare with probes. The archives are the program's packages, compiled again with their descriptions. The mode debug
// has "debugging": {"guests": ..., "symbols": {NAME: PATH}, "sources": {NAME: PATH}, "sdk_file": PATH} in its manifest.
//
// # Building an image
//
//	seedfall action cpu --out FILE
//
// writes the kind of CPU that an image sees on this machine, or fails if no image can run here. It must not be cached.
// Each action that runs an image has the file as an input, and exits 3 on a machine of another kind.
//
//	seedfall action image --spec FILE [--cpu FILE] --out FILE [--watchdog DURATION]
//
// builds an image, runs its setup if it has one, and checks its entry point. The spec is a builder.Spec as JSON, with
// exec paths, and "setup": [ARGUMENT, ...].
//
// # Listing a guest's properties
//
//	seedfall action catalog --wasm FILE --out FILE SOURCE...
//
// scans the Go files of a program and of all its dependencies, given by their exec paths, for the properties that the
// linked guest --wasm states. Only launchers read the catalog.
//
// # Evaluating a config
//
//	seedfall action config --config FILE [--lib FILE]... [--root DIR]... [--binary NAME]... --out FILE
//
// evaluates and validates the jsonnet, and writes the plan as canonical JSON. The plan holds no file names, and
// does not change with comments or layout. Only --config, each --lib and the built-in seedfall.libsonnet can be
// imported. A file's name is its path less the longest --root that holds it; "." is always a root. So pass the bin
// directory and the root of each external repository. An import is looked up beside the importing file's name, and
// then as a name. Each --binary is a key of the rule's binaries.
//
// # Running a seed
//
//	seedfall action seed @FLAGFILE              one shot
//	seedfall action seed --persistent_worker    a JSON worker, multiplex or not, sandboxed (sandboxDir) or not
//
// The flag file, like a work request, holds
//
//	--manifest FILE --seed N[,N...] --out FILE [--check] [--watchdog DURATION]
//
// Here the manifest needs only version, guests, plan and data, and its paths are exec paths. It and all that it
// names are the action's inputs. The action writes a line to --out for each seed and exits 0 whatever the verdict. It exits 3,
// so that nothing is cached, if the wall-clock watchdog fires, the engine breaks, or --check finds that two runs
// differ. The worker keeps guests loaded by their input digests. It supports cancellation.
//
// # Playing a pin
//
//	seedfall action pin --manifest FILE --pin FILE --out FILE [--watchdog DURATION]
//
// plays a pin's variations, and writes to --out whether it passes, fails or is stale. It exits 0 in all three cases.
// The manifest is like that of a seed, but has the golden files too. It exits 3 if the watchdog stops a variation.
//
// # Sweeping without Bazel
//
//	seedfall action sweep (--manifest FILE | --launcher FILE) --seeds 1-200 [--jobs N] [--check]
//
// runs and judges seeds in one command, as a baseline for benchmarks. The rules do not use it.
//
// # Launchers
//
// A test or a sibling target is the seedfall binary itself under another name (ctx.actions.symlink). Started as
// PATH or PATH.exe, it looks for the manifest PATH.seedfall.json. So declare that file beside the executable, and put
// it in the runfiles and in DefaultInfo.files. The paths in it are runfiles paths, such as "_main/svc/plan.json", and
// all that it names must be in the runfiles. The mode says what the launcher does:
//
//	test     judges the results. It reruns a few failing seeds for their traces, so it needs guests, plan and data too.
//	replay   runs one seed or schedule, with the user's flags.
//	update   runs one seed, and writes its outputs over the golden files in the workspace.
//
// The modes doctor, debug, shrink, cause, explore, verify and pin are the tools of those names.
//
// # The manifest
//
//	{
//	  "version": 1,
//	  "mode": "test",
//	  "label": "//svc:seedfall_test",
//	  "guests": {"server": {"wasm": PATH, "cache": PATH}, "redis": {"image": PATH}},
//	  "plan": PATH,
//	  "data": {"/svc/testdata/a.txt": PATH},
//	  "catalogs": {"server": PATH},
//	  "golden": {"testdata/out.golden": PATH},
//	  "pins": {"svc/pins/a.json": PATH},
//	  "pin_results": {"svc/pins/a.json": PATH},
//	  "results": [PATH, ...]
//	}
//
// The label is the test's in every mode; a leading "@@" or "@" before "//" is dropped. The keys of guests are the
// names of the binaries, and wasm and cache are the outputs of prepare. The keys of data are absolute paths on every
// simulated disk, and each value is a file or a directory. Only the mode test has results.
//
// "no_net": true stands for net_overlay = False. A rule with a go_test adds "test": {"args": [...], "env": {...}}, which
// go to each program that runs the binary "test". The mode doctor has only a label and "reports": {NAME: [PATH, ...]},
// the reports of overlays/compat on a binary's main package and then on the others.
//
// The manifest of a seed or a pin has "cpu": PATH, the output of cpu, if any guest is an image.
//
// "engine": "wazero" stands for --@seedfall//rules:engine=wazero.
//
// "default_config": true says that the rule names no config, so that a sweep does not warn of faults that never fired.
//
// Under bazel coverage, the manifest of a test has "sources": [NAME, ...], the Go files that package lcov reports on.
package action

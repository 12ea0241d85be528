"""Moves the build into and out of the configuration that guests are built in."""

load(":compat.bzl", "CompatInfo")

visibility("//rules/...")

_PLATFORMS = "//command_line_option:platforms"
_EXTRA_TOOLCHAINS = "//command_line_option:extra_toolchains"

# rules_go's own toolchains match the same platforms. Where they come first, ours are forced. That reaches the tools which
# generate code too, and so Bazel builds those a second time.
_TOOLCHAINS = [str(Label(":%s_files_toolchain" % files)) for files in ["linux", "wasip1"]]

_COMPAT = str(Label(":compat"))
_DEBUG = str(Label(":debug"))
_RACE = str(Label("//rules:race"))
_NO_COMPAT = Label(":no_compat")

# The attributes that to_guest reads.
GUEST_ATTRS = {
    "compat": attr.label(providers = [CompatInfo], doc = "Amendments to the files of packages."),
    "compat_overlay": attr.bool(default = True, doc = "Whether packages are compiled from their Linux files."),
    "force_toolchains": attr.bool(default = True, doc = "Whether rules_go's toolchains would otherwise be chosen over ours."),
    "race": attr.bool(doc = "Whether packages are compiled for the race detector."),
}

# A guest, and so its traces, must not vary with a user's flags. The values of rules_go's flags are their defaults:
# they pass on to the tools that build a guest, and any other value would build those again.
_PINNED = {
    "//command_line_option:collect_code_coverage": False,
    "//command_line_option:compilation_mode": "fastbuild",
    "//command_line_option:force_pic": False,
    "//command_line_option:stamp": False,
    # Stripping drops the names of functions, which the engine needs.
    "//command_line_option:strip": "never",
    "@rules_go//go/config:debug": False,
    "@rules_go//go/config:gc_goopts": [],
    "@rules_go//go/config:gc_linkopts": [],
    "@rules_go//go/config:linkmode": "auto",
    "@rules_go//go/config:msan": False,
    "@rules_go//go/config:pgoprofile": Label("@rules_go//go/config:empty"),
    "@rules_go//go/config:race": False,
}

def _users_toolchains(settings):
    return [toolchain for toolchain in settings[_EXTRA_TOOLCHAINS] if toolchain not in _TOOLCHAINS]

def _to_guest_impl(settings, attr):
    return _PINNED | {
        _COMPAT: attr.compat or _NO_COMPAT,
        _EXTRA_TOOLCHAINS: _users_toolchains(settings) + (_TOOLCHAINS if attr.force_toolchains else []),  # The last have priority.
        _PLATFORMS: str(Label(":linux_files_platform" if attr.compat_overlay else ":wasip1_files_platform")),
        _RACE: attr.race or settings[_RACE],
    }

to_guest = transition(
    implementation = _to_guest_impl,
    inputs = [_EXTRA_TOOLCHAINS, _RACE],
    outputs = [_COMPAT, _EXTRA_TOOLCHAINS, _PLATFORMS, _RACE] + _PINNED.keys(),
)

def _to_platform_impl(_settings, attr):
    return _PINNED | {_PLATFORMS: str(attr.platform)}

# As to_guest, but it leaves the choice of toolchains to Bazel.
to_platform = transition(
    implementation = _to_platform_impl,
    inputs = [],
    outputs = [_PLATFORMS] + _PINNED.keys(),
)

def _to_image_impl(settings, attr):
    return _PINNED | {_COMPAT: _NO_COMPAT, _EXTRA_TOOLCHAINS: _users_toolchains(settings), _PLATFORMS: str(attr.platform), _RACE: False}

# An image's contents are built for real Linux. It is reached through to_guest, and is the same when built by name.
to_image = transition(
    implementation = _to_image_impl,
    inputs = [_EXTRA_TOOLCHAINS],
    outputs = [_COMPAT, _EXTRA_TOOLCHAINS, _PLATFORMS, _RACE] + _PINNED.keys(),
)

def _to_described_guest_impl(settings, attr):
    return _to_guest_impl(settings, attr) | {_DEBUG: True}

# As to_guest, but each archive also describes its code to the debugger.
to_described_guest = transition(
    implementation = _to_described_guest_impl,
    inputs = [_EXTRA_TOOLCHAINS, _RACE],
    outputs = [_COMPAT, _DEBUG, _EXTRA_TOOLCHAINS, _PLATFORMS, _RACE] + _PINNED.keys(),
)

# The flags that a go_binary's attributes change, and where rules_go keeps their earlier values.
_EARLIER = {"@rules_go//go/config:" + flag: "@rules_go//go/private/rules:original_" + flag for flag in ["pure", "tags"]}

def _to_stock_impl(settings, _attr):
    restored = {}
    for flag, earlier in _EARLIER.items():
        restored[flag] = json.decode(settings[earlier]) if settings[earlier] else settings[flag]
        restored[earlier] = ""
    return restored | {
        _COMPAT: _NO_COMPAT,
        _DEBUG: False,
        _EXTRA_TOOLCHAINS: _users_toolchains(settings),
        _PLATFORMS: str(Label("@rules_go//go/toolchain:wasip1_wasm")),
        _RACE: False,
    }

# Leads to the user's own wasip1 toolchain, and to the same tools as the rest of the build.
to_stock = transition(
    implementation = _to_stock_impl,
    inputs = [_EXTRA_TOOLCHAINS] + _EARLIER.keys() + _EARLIER.values(),
    outputs = [_COMPAT, _DEBUG, _EXTRA_TOOLCHAINS, _PLATFORMS, _RACE] + _EARLIER.keys() + _EARLIER.values(),
)

"""A file cannot export a built-in name as itself."""

NativeCcInfo = CcInfo
native_cc_common = cc_common

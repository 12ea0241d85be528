"""A file cannot export a built-in name as itself."""

NativeProtoInfo = ProtoInfo

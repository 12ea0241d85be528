"""A stand-in."""

ProtoLangToolchainInfo = proto_common_do_not_use.ProtoLangToolchainInfo

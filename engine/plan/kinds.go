package plan

// This file lists the kinds of fault. Each has a name and a row of specs.

// Kinds that strike at a time.
const (
	Crash          Kind = "crash"
	ClusterCrash   Kind = "cluster_crash"
	Kill           Kind = "kill"
	ChildKill      Kind = "child_kill"
	Term           Kind = "term"
	Pause          Kind = "pause"
	GoroutinePause Kind = "goroutine_pause"
	Slow           Kind = "slow"
	BitRot         Kind = "bit_rot"
	DiskFull       Kind = "disk_full"
	Scribble       Kind = "scribble"
	Partition      Kind = "partition"
	OneWayCut      Kind = "one_way_cut"
	Clog           Kind = "clog"
	SlowLink       Kind = "slow_link"
	Reset          Kind = "reset"
	ClockSkew      Kind = "clock_skew"
	ClockDrift     Kind = "clock_drift"
	ClockJump      Kind = "clock_jump"
	MonotonicDrift Kind = "monotonic_drift"
	OOM            Kind = "oom"
	FDExhaustion   Kind = "fd_exhaustion"
	DiskThrottle   Kind = "disk_throttle"
	DiskHang       Kind = "disk_hang"
	LinkThrottle   Kind = "link_throttle"
	Blackhole      Kind = "blackhole"
	NewAddress     Kind = "new_address"
	ReusedAddress  Kind = "reused_address"
	DNSSlow        Kind = "dns_slow"
	DNSFail        Kind = "dns_fail"
	DNSStale       Kind = "dns_stale"
)

// The modes, each of one Kind.
const (
	ModeEMFILE    Mode = "emfile"    // FDExhaustion: of the process
	ModeENFILE    Mode = "enfile"    // FDExhaustion: of the machine
	ModeDevice    Mode = "device"    // DiskHang: only the calls that need the device block
	ModeJournal   Mode = "journal"   // DiskHang: so does every change, behind a commit of the journal
	ModeServFail  Mode = "servfail"  // DNSFail
	ModeTimeout   Mode = "timeout"   // DNSFail: there is no answer
	ModeClose     Mode = "close"     // LostAnswer and LostRequest: the caller reads the end of the stream
	ModeReset     Mode = "reset"     // LostAnswer and LostRequest: the caller's connection is reset
	ModeUnhandled Mode = "unhandled" // HTTPError: the request never reaches the server
	ModeHandled   Mode = "handled"   // HTTPError: the error replaces the server's answer
)

const (
	// MaxBandwidth is in bytes a second.
	MaxBandwidth = 8 * GiB
	// ThrottleSpread is how many times more bandwidth the mildest throttle leaves than the harshest.
	ThrottleSpread = 16
)

// Reseed is no fault, and is never drawn. It records where a run was branched: from its time on, every random choice
// comes from its Salt.
const Reseed Kind = "reseed"

// Kinds that strike an operation.
const (
	CrashOnIO        Kind = "crash_on_io"
	FsyncEIO         Kind = "fsync_eio"
	ReadEIO          Kind = "read_eio"
	WriteEIO         Kind = "write_eio"
	ShortWrite       Kind = "short_write"
	LostWrite        Kind = "lost_write"
	MisdirectedWrite Kind = "misdirected_write"
	ShortRead        Kind = "short_read"
	UDPLoss          Kind = "udp_loss"
	UDPDuplicate     Kind = "udp_duplicate"
	UDPReorder       Kind = "udp_reorder"
	Buggify          Kind = "buggify"
	LostAnswer       Kind = "lost_answer"
	LostRequest      Kind = "lost_request"
	LateRequest      Kind = "late_request"
	HTTPError        Kind = "http_error"
)

const (
	maxDrift      = 0.1
	maxClockShift = 365 * 24 * Hour
	maxSlowFactor = 1000
)

var (
	clockShifts = Bounds{Min: -int64(maxClockShift), Max: int64(maxClockShift)}
	delays      = Bounds{Max: int64(MaxLatency)}
	drifts      = Bounds{Min: -maxDrift * 1e9, Max: maxDrift * 1e9, Unit: "parts per billion"}
)

// lasts is the key for how long a fault is in force, with the usual default.
func lasts(name, doc string) Key {
	return Key{Name: name, Doc: doc, DefaultRange: Range{100 * Millisecond, 3 * Second}}
}

// throttledTo is the key for the least bandwidth that a throttle leaves.
func throttledTo(name, what string, usual Size) Key {
	return Key{
		Name: name, Doc: "The fewest bytes a second that a throttled " + what + " is left with. A spell leaves up to 16 times that.",
		Min: float64(KiB), Max: float64(MaxBandwidth / ThrottleSpread), Default: int64(usual),
	}
}

// specs has a row for each Kind.
var specs = []Spec{
	{
		Kind: ClockSkew, Trigger: AtStart, By: clockShifts,
		Key: Key{Name: "clock_skew", Doc: "How far the wall clock may start from true time, either way.", Max: float64(maxClockShift)},
	},
	{
		Kind: ClockDrift, Trigger: AtStart, Amount: drifts,
		Key: Key{Name: "clock_drift", Doc: "How fast the wall clock may gain or lose: 0.001 is a millisecond a second.", Max: maxDrift},
	},
	{
		Kind: MonotonicDrift, Trigger: AtStart, Amount: drifts,
		Key: Key{Name: "monotonic_drift", Doc: "How fast the monotonic clock may gain or lose, and with it every timer and the wall clock.", Max: maxDrift},
	},
	{
		Kind: ClockJump, By: clockShifts,
		Key: Key{Name: "clock_jump_per_sec", Doc: "Steps of the wall clock."},
		Tuning: []Key{
			{Name: "clock_jump", Doc: "The size of a step, either way.", Max: float64(maxClockShift), DefaultRange: Range{10 * Millisecond, 10 * Second}},
		},
	},

	{Kind: Crash, Stops: PowerLoss, Key: Key{Name: "crash_per_sec", Doc: "Power losses."}},
	{Kind: ClusterCrash, Scope: ScopeWorld, Stops: PowerLoss, Key: Key{Name: "cluster_crash_per_sec", Doc: "Power losses of every node at once."}},
	{Kind: Kill, Stops: ProcessDeath, Key: Key{Name: "kill_per_sec", Doc: "kill -9: the page cache survives, and peers hear at once."}},
	{Kind: ChildKill, Key: Key{Name: "child_kill_per_sec", Doc: "kill -9 of one of the processes that a node's program has started."}},
	{
		Kind: Term, Stops: ProcessDeath,
		Key:    Key{Name: "term_per_sec", Doc: "SIGTERM, and SIGKILL after term_grace."},
		Tuning: []Key{{Name: "term_grace", Doc: "How long a process has to exit after SIGTERM.", Default: int64(5 * Second)}},
	},
	{
		Kind:  Pause,
		Key:   Key{Name: "pause_per_sec", Doc: "Pauses of the whole process."},
		Lasts: lasts("pause_duration", "How long a pause lasts."),
	},
	{
		Kind: GoroutinePause, Amount: Bounds{Min: 1, Max: 1 << 30, Unit: "the place in the code"},
		Key:   Key{Name: "goroutine_pause_per_sec", Doc: "Pauses of one goroutine, while the rest of its process runs."},
		Lasts: Key{Name: "goroutine_pause_duration", Doc: "How long a goroutine is paused.", DefaultRange: Range{Millisecond, 2 * Second}},
	},
	{
		Kind: Slow, Amount: Bounds{Min: 1, Max: maxSlowFactor, Unit: "how many times slower"},
		Key:    Key{Name: "slow_per_sec", Doc: "Spells of slow CPU and disk."},
		Lasts:  lasts("slow_duration", "How long a slow spell lasts."),
		Tuning: []Key{{Name: "slow_factor", Doc: "The most times slower that a node gets.", Min: 1, Max: maxSlowFactor, Default: 50}},
	},

	{Kind: BitRot, Key: Key{Name: "bit_rot_per_sec", Doc: "Corruptions of data at rest."}},
	{
		Kind:  DiskFull,
		Key:   Key{Name: "disk_full_per_sec", Doc: "Spells with no free space."},
		Lasts: lasts("disk_full_duration", "How long the disk stays full."),
	},
	{Kind: Scribble, Scope: ScopeWorld, Key: Key{Name: "scribble_per_sec", Doc: "Garbage written over redundant data, never over every copy."}},

	{
		Kind: Partition, OnTheWire: true, Scope: ScopeWorld, Cuts: true,
		Key:   Key{Name: "partition_per_sec", Doc: "Partitions of the network."},
		Lasts: lasts("partition_duration", "How long a partition lasts."),
	},
	{
		Kind: OneWayCut, OnTheWire: true, Cuts: true,
		Key:   Key{Name: "one_way_cut_per_sec", Doc: "Cuts of one direction of one of the node's links."},
		Lasts: lasts("one_way_cut_duration", "How long a one-way cut lasts."),
	},
	{
		Kind: Clog, OnTheWire: true, Cuts: true,
		Key:   Key{Name: "clog_per_sec", Doc: "Clogs, which hold back everything on a link and then let it through."},
		Lasts: lasts("clog_duration", "How long a clog lasts."),
	},
	{
		Kind: SlowLink, OnTheWire: true, Cuts: true, By: delays,
		Key:   Key{Name: "slow_link_per_sec", Doc: "Spells of extra latency on a link."},
		Lasts: lasts("slow_link_duration", "How long a link stays slow."),
		Tuning: []Key{
			{Name: "slow_link_latency", Doc: "The latency that a slow link gains.", Max: float64(MaxLatency), DefaultRange: Range{10 * Millisecond, 500 * Millisecond}},
		},
	},
	{Kind: Reset, OnTheWire: true, Key: Key{Name: "reset_per_sec", Doc: "Resets of one of the node's TCP connections."}},
	{Kind: Blackhole, OnTheWire: true, Key: Key{Name: "blackhole_per_sec", Doc: "A NAT or load balancer silently forgets one of the node's TCP connections."}},
	{
		Kind: LinkThrottle, OnTheWire: true, Cuts: true, Bandwidth: true,
		Key:    Key{Name: "link_throttle_per_sec", Doc: "Spells of low bandwidth on a link, in which packets queue."},
		Lasts:  lasts("link_throttle_duration", "How long a link stays throttled."),
		Tuning: []Key{throttledTo("link_throttle_bandwidth", "link", 32*KiB)},
	},
	{
		Kind: NewAddress, Stops: ProcessDeath, NeedsDNS: true,
		Key: Key{Name: "new_address_per_sec", Doc: "Kills after which the node comes back at a new IP address."},
	},
	{
		Kind: ReusedAddress, Stops: ProcessDeath, NeedsDNS: true,
		Key: Key{Name: "reused_address_per_sec", Doc: "Kills after which the node comes back at an IP address that another node has left."},
	},
	{
		Kind: DNSSlow, OnTheWire: true, Scope: ScopeWorld, NeedsDNS: true, By: delays,
		Key:   Key{Name: "dns_slow_per_sec", Doc: "Spells in which DNS answers late."},
		Lasts: lasts("dns_slow_duration", "How long DNS stays slow."),
		Tuning: []Key{
			{Name: "dns_slow_latency", Doc: "How late the answers come.", Max: float64(MaxLatency), DefaultRange: Range{50 * Millisecond, 5 * Second}},
		},
	},
	{
		Kind: DNSFail, OnTheWire: true, Scope: ScopeWorld, NeedsDNS: true, Modes: []Mode{ModeServFail, ModeTimeout},
		Key:   Key{Name: "dns_fail_per_sec", Doc: "Spells in which DNS answers SERVFAIL, or not at all."},
		Lasts: lasts("dns_fail_duration", "How long DNS fails."),
	},
	{
		Kind: DNSStale, OnTheWire: true, Scope: ScopeWorld, NeedsDNS: true, By: delays,
		Key:   Key{Name: "dns_stale_per_sec", Doc: "Spells in which DNS gives addresses that nodes have left."},
		Lasts: lasts("dns_stale_duration", "How long DNS stays stale."),
		Tuning: []Key{
			{Name: "dns_stale_age", Doc: "How old the answers are when a spell begins.", Max: float64(MaxLatency), DefaultRange: Range{Second, 30 * Second}},
		},
	},

	{
		Kind: DiskThrottle, Bandwidth: true,
		Key:    Key{Name: "disk_throttle_per_sec", Doc: "Spells of low bandwidth on the disk, in which syncs queue."},
		Lasts:  lasts("disk_throttle_duration", "How long the disk stays throttled."),
		Tuning: []Key{throttledTo("disk_throttle_bandwidth", "disk", 128*KiB)},
	},
	{
		Kind: DiskHang, Modes: []Mode{ModeDevice, ModeJournal},
		Key:   Key{Name: "disk_hang_per_sec", Doc: "Spells in which calls that need the disk block, while the rest of the process runs."},
		Lasts: lasts("disk_hang_duration", "How long the disk hangs."),
	},
	{
		Kind: FDExhaustion, Modes: []Mode{ModeEMFILE, ModeENFILE},
		Key:   Key{Name: "fd_exhaustion_per_sec", Doc: "Spells with no free file descriptors: too many open files."},
		Lasts: lasts("fd_exhaustion_duration", "How long descriptors stay used up."),
	},
	{
		Kind:  OOM,
		Key:   Key{Name: "oom_per_sec", Doc: "Spells with no free memory, in which the OOM killer ends a process that is large or grows."},
		Lasts: lasts("oom_duration", "How long memory stays short."),
	},

	{Kind: CrashOnIO, Trigger: OnOperation, Stops: PowerLoss, Key: Key{Name: "crash_on_io", Doc: "A power loss in the middle of a change to the disk."}},
	{Kind: FsyncEIO, Trigger: OnOperation, Key: Key{Name: "fsync_eio", Doc: "An fsync fails with EIO."}},
	{Kind: ReadEIO, Trigger: OnOperation, Key: Key{Name: "read_eio", Doc: "A read of a file fails with EIO."}},
	{Kind: WriteEIO, Trigger: OnOperation, Key: Key{Name: "write_eio", Doc: "A write to a file fails with EIO."}},
	{Kind: ShortWrite, Trigger: OnOperation, Key: Key{Name: "short_write", Doc: "A write to a file takes only part of its data."}},
	{Kind: LostWrite, Trigger: OnOperation, Key: Key{Name: "lost_write", Doc: "The disk acknowledges a write and drops it."}},
	{Kind: MisdirectedWrite, Trigger: OnOperation, Key: Key{Name: "misdirected_write", Doc: "The disk puts a write in the wrong place."}},
	{Kind: ShortRead, OnTheWire: true, Trigger: OnOperation, Scope: ScopeMachine, Key: Key{Name: "short_read", Doc: "A read from a stream returns only part of what has arrived."}},
	{Kind: UDPLoss, OnTheWire: true, Trigger: OnOperation, Scope: ScopeTraffic, Key: Key{Name: "udp_loss", Doc: "A datagram is lost."}},
	{Kind: UDPDuplicate, OnTheWire: true, Trigger: OnOperation, Scope: ScopeTraffic, Key: Key{Name: "udp_duplicate", Doc: "A datagram arrives twice."}},
	{Kind: UDPReorder, OnTheWire: true, Trigger: OnOperation, Scope: ScopeTraffic, By: delays, Key: Key{Name: "udp_reorder", Doc: "A datagram is overtaken."}},
	{Kind: Buggify, Trigger: OnOperation, Key: Key{Name: "buggify", Doc: "A call of sim.Buggify is true, if the seed has turned its name on."}},

	{
		Kind: LostAnswer, Trigger: OnOperation, Scope: ScopeMachine, OnTheWire: true, OnRequest: true, Modes: []Mode{ModeClose, ModeReset},
		Key: Key{Name: "lost_answer", Doc: "A request is handled, and its connection ends before the answer arrives."},
	},
	{
		Kind: LostRequest, Trigger: OnOperation, Scope: ScopeMachine, OnTheWire: true, OnRequest: true, Modes: []Mode{ModeClose, ModeReset},
		Key: Key{Name: "lost_request", Doc: "A request's connection ends before the server has it."},
	},
	{
		Kind: LateRequest, Trigger: OnOperation, Scope: ScopeMachine, OnTheWire: true, OnRequest: true, By: delays,
		Key: Key{Name: "late_request", Doc: "A request arrives late, even if its caller has given up by then."},
		Tuning: []Key{
			{Name: "late_request_delay", Doc: "How late it arrives.", Max: float64(MaxLatency), DefaultRange: Range{100 * Millisecond, 5 * Second}},
		},
	},
	{
		Kind: HTTPError, Trigger: OnOperation, Scope: ScopeMachine, OnTheWire: true, OnRequest: true, Modes: []Mode{ModeUnhandled, ModeHandled},
		Amount: Bounds{Min: 400, Max: 599, Unit: "an HTTP status"},
		Key:    Key{Name: "http_error", Doc: "A proxy answers an HTTP or gRPC request with 429, 502 or 503, whether or not it was handled."},
	},

	{Kind: Reseed, Trigger: ByBranching, Scope: ScopeWorld},
}

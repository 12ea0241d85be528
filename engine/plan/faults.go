package plan

// This file has the fields with which a plan asks for faults. kinds.go ties each to its kind.

// Rate is a mean number of events per virtual second.
type Rate float64

// Chance is a probability per operation, from 0 to 1.
type Chance float64

// Faults says what may go wrong. Rates in NodeFaults are for each node, and the others for the whole world.
type Faults struct {
	// NodeFaults is what a node inherits. The engine reads each node's own copy.
	NodeFaults
	Timing

	// After and Until bound when faults strike, counted from the start of the workload. Until 0 is no bound.
	After Duration `json:"after"`
	Until Duration `json:"until"`
	// DuringBoot counts them from the nodes' first boot instead, so that faults can strike it.
	DuringBoot bool `json:"during_boot"`
	// AfterSetup holds faults back until a guest calls SetupComplete, and counts After and Until from then.
	AfterSetup bool `json:"after_setup"`
	// MaxDown caps how many nodes faults keep down or paused at once. 0 is no cap. A cluster crash ignores it.
	MaxDown int `json:"max_down"`

	ClusterCrashPerSec Rate `json:"cluster_crash_per_sec"`
	ScribblePerSec     Rate `json:"scribble_per_sec"`

	// Latency is the one-way delay of a packet between machines.
	Latency           Range   `json:"latency"`
	PartitionPerSec   Rate    `json:"partition_per_sec"`
	PartitionDuration Range   `json:"partition_duration"`
	PartitionShapes   []Shape `json:"partition_shapes"`

	// Requests, unless it is empty, has the only requests for which faults are drawn.
	Requests []RequestScope `json:"requests"`

	// UseDNS has the resolver serve the machines' names even if no fault needs that. See Plan.UsesDNS.
	UseDNS bool `json:"use_dns"`
	// DNSSlowPerSec delays the resolver's answers by DNSSlowLatency, on every machine.
	DNSSlowPerSec   Rate  `json:"dns_slow_per_sec"`
	DNSSlowDuration Range `json:"dns_slow_duration"`
	DNSSlowLatency  Range `json:"dns_slow_latency"`
	// DNSFailPerSec makes the resolver answer SERVFAIL, or not at all.
	DNSFailPerSec   Rate  `json:"dns_fail_per_sec"`
	DNSFailDuration Range `json:"dns_fail_duration"`
	// DNSStalePerSec makes the resolver give the answers of DNSStaleAge before the fault began.
	DNSStalePerSec   Rate  `json:"dns_stale_per_sec"`
	DNSStaleDuration Range `json:"dns_stale_duration"`
	DNSStaleAge      Range `json:"dns_stale_age"`
}

// NodeFaults are the faults that can differ from node to node.
type NodeFaults struct {
	// CrashPerSec and CrashOnIO are power losses: at random times, and in the middle of a change to the disk.
	CrashPerSec Rate   `json:"crash_per_sec"`
	CrashOnIO   Chance `json:"crash_on_io"`
	// KillPerSec is kill -9: the page cache survives, and peers hear at once.
	KillPerSec Rate `json:"kill_per_sec"`
	// ChildKillPerSec is kill -9 of one of the processes that a node's program has started.
	ChildKillPerSec Rate `json:"child_kill_per_sec"`
	// TermPerSec is SIGTERM, and SIGKILL after TermGrace.
	TermPerSec    Rate     `json:"term_per_sec"`
	TermGrace     Duration `json:"term_grace"`
	RestartDelay  Range    `json:"restart_delay"`
	PausePerSec   Rate     `json:"pause_per_sec"`
	PauseDuration Range    `json:"pause_duration"`
	// GoroutinePausePerSec stops one goroutine, while the rest of its process runs.
	GoroutinePausePerSec   Rate  `json:"goroutine_pause_per_sec"`
	GoroutinePauseDuration Range `json:"goroutine_pause_duration"`
	// SlowPerSec makes a node's CPU and disk up to SlowFactor times slower for a while.
	SlowPerSec   Rate  `json:"slow_per_sec"`
	SlowDuration Range `json:"slow_duration"`
	SlowFactor   int   `json:"slow_factor"`
	// OOMPerSec leaves the machine short of memory for a while, so that the OOM killer ends a process that grows.
	OOMPerSec   Rate  `json:"oom_per_sec"`
	OOMDuration Range `json:"oom_duration"`
	// FDExhaustionPerSec leaves a process no descriptors but those that it has.
	FDExhaustionPerSec   Rate  `json:"fd_exhaustion_per_sec"`
	FDExhaustionDuration Range `json:"fd_exhaustion_duration"`

	// FSModel decides which unsynced changes a power loss keeps.
	FSModel FSModel `json:"fs_model"`
	// StrictDirs makes a name durable only once its directory has been fsynced.
	StrictDirs bool `json:"strict_dirs"`
	// TornWrites lets a power loss keep part of one write, as far as FSModel allows.
	TornWrites       bool   `json:"torn_writes"`
	FsyncEIO         Chance `json:"fsync_eio"`
	ReadEIO          Chance `json:"read_eio"`
	WriteEIO         Chance `json:"write_eio"`
	ShortWrite       Chance `json:"short_write"`
	LostWrite        Chance `json:"lost_write"`
	MisdirectedWrite Chance `json:"misdirected_write"`
	BitRotPerSec     Rate   `json:"bit_rot_per_sec"`
	DiskFullPerSec   Rate   `json:"disk_full_per_sec"`
	DiskFullDuration Range  `json:"disk_full_duration"`
	ReadLatency      Range  `json:"read_latency"`
	WriteLatency     Range  `json:"write_latency"`
	FsyncLatency     Range  `json:"fsync_latency"`
	// DiskBandwidth is the bytes that the disk moves in a second. 0 is no limit.
	DiskBandwidth Size `json:"disk_bandwidth"`
	// DiskThrottlePerSec limits that for a while, to between DiskThrottleBandwidth and ThrottleSpread times as much.
	DiskThrottlePerSec    Rate  `json:"disk_throttle_per_sec"`
	DiskThrottleDuration  Range `json:"disk_throttle_duration"`
	DiskThrottleBandwidth Size  `json:"disk_throttle_bandwidth"`
	// DiskHangPerSec blocks the calls that need the disk, and not those that the page cache can serve.
	DiskHangPerSec   Rate  `json:"disk_hang_per_sec"`
	DiskHangDuration Range `json:"disk_hang_duration"`

	// OneWayCutPerSec drops what goes one way on one of the node's links.
	OneWayCutPerSec   Rate  `json:"one_way_cut_per_sec"`
	OneWayCutDuration Range `json:"one_way_cut_duration"`
	// ClogPerSec holds back everything on one of the node's links, and then lets it through.
	ClogPerSec   Rate  `json:"clog_per_sec"`
	ClogDuration Range `json:"clog_duration"`
	// SlowLinkPerSec adds SlowLinkLatency to one of the node's links.
	SlowLinkPerSec   Rate  `json:"slow_link_per_sec"`
	SlowLinkDuration Range `json:"slow_link_duration"`
	SlowLinkLatency  Range `json:"slow_link_latency"`
	// LinkBandwidth is the bytes that each of the node's links carries in a second, each way. 0 is no limit.
	LinkBandwidth Size `json:"link_bandwidth"`
	// LinkThrottlePerSec limits one link for a while, to between LinkThrottleBandwidth and ThrottleSpread times as much.
	LinkThrottlePerSec    Rate  `json:"link_throttle_per_sec"`
	LinkThrottleDuration  Range `json:"link_throttle_duration"`
	LinkThrottleBandwidth Size  `json:"link_throttle_bandwidth"`
	// NewAddressPerSec and ReusedAddressPerSec kill the node and bring it back at another address: one that is new, or
	// one that another node has left.
	NewAddressPerSec    Rate `json:"new_address_per_sec"`
	ReusedAddressPerSec Rate `json:"reused_address_per_sec"`
	// BlackholePerSec drops every packet of one of the node's TCP connections, for good.
	BlackholePerSec Rate `json:"blackhole_per_sec"`
	// ResetPerSec resets one of the node's TCP connections.
	ResetPerSec Rate `json:"reset_per_sec"`
	// ShortRead makes a read from a stream return only part of what has arrived.
	ShortRead Chance `json:"short_read"`
	// UDPLoss, UDPDuplicate and UDPReorder strike the datagrams that the node sends or is sent.
	UDPLoss      Chance `json:"udp_loss"`
	UDPDuplicate Chance `json:"udp_duplicate"`
	UDPReorder   Chance `json:"udp_reorder"`

	// LostAnswer, LostRequest, LateRequest and HTTPError strike the requests that other machines make of the node.
	LostAnswer       Chance `json:"lost_answer"`
	LostRequest      Chance `json:"lost_request"`
	LateRequest      Chance `json:"late_request"`
	LateRequestDelay Range  `json:"late_request_delay"`
	HTTPError        Chance `json:"http_error"`

	// ClockSkew bounds how far the wall clock starts from true time, either way.
	ClockSkew Duration `json:"clock_skew"`
	// ClockDrift bounds how fast the wall clock gains or loses, as a fraction: 0.001 is a millisecond a second.
	ClockDrift Chance `json:"clock_drift"`
	// MonotonicDrift bounds, in the same way, how fast the oscillator gains or loses, and so both clocks and every timer.
	MonotonicDrift Chance `json:"monotonic_drift"`
	// ClockJumpPerSec steps the wall clock by ClockJump, either way.
	ClockJumpPerSec Rate  `json:"clock_jump_per_sec"`
	ClockJump       Range `json:"clock_jump"`

	// Buggify is how often sim.Buggify is true, at the sites that a seed turns on.
	Buggify Chance `json:"buggify"`
}

// DefaultFaults has every fault off, and the delays of a healthy data centre.
func DefaultFaults() Faults {
	f := Faults{
		Timing:          defaultTiming(),
		Latency:         Range{100 * Microsecond, 1 * Millisecond},
		PartitionShapes: []Shape{ShapeOneNode, ShapeHalves, ShapeBridge, ShapeMajoritiesRing, ShapeRandomGroups},
		Requests:        []RequestScope{},
		NodeFaults: NodeFaults{
			RestartDelay: Range{50 * Millisecond, 500 * Millisecond},
			FSModel:      Ext4Ordered,
			ReadLatency:  Range{2 * Microsecond, 20 * Microsecond},
			WriteLatency: Range{5 * Microsecond, 50 * Microsecond},
			FsyncLatency: Range{500 * Microsecond, 5 * Millisecond},
		},
	}
	for _, spec := range specs {
		for _, key := range spec.Keys() {
			key.setDefault(&f)
		}
	}
	return f
}

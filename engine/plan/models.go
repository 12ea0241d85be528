package plan

// FSModel is a file system's behaviour in a power loss.
type FSModel string

// The file system models.
const (
	Ext4Ordered     FSModel = "ext4_ordered"
	Ext4NoDelalloc  FSModel = "ext4_nodelalloc"
	Ext4Journal     FSModel = "ext4_journal"
	XFS             FSModel = "xfs"
	Btrfs           FSModel = "btrfs"
	DirReorder      FSModel = "dir_reorder"
	PageIndependent FSModel = "page_independent"
)

// Shape is the form of a partition.
type Shape string

// The shapes.
const (
	ShapeOneNode        Shape = "one_node"
	ShapeHalves         Shape = "halves"
	ShapeBridge         Shape = "bridge"
	ShapeMajoritiesRing Shape = "majorities_ring"
	ShapeRandomGroups   Shape = "random_groups"
)

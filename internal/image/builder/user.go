package builder

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// account is who a program runs as. The name is empty for a number that /etc/passwd lacks.
type account struct {
	name, home string
	uid, gid   uint32
	groups     []uint32
}

// record is a line of /etc/passwd or /etc/group.
type record struct {
	name string
	id   uint32
	// rest has the fields after the id.
	rest []string
}

func parseID(s string) (uint32, bool) {
	id, err := strconv.ParseUint(s, 10, 32)
	return uint32(id), err == nil && id != math.MaxUint32
}

// records reads a file of /etc. It skips the lines that lack an id or have too few fields.
func (t *tree) records(name string, fields int) (records []record, err error) {
	file, err := t.find([]string{"etc", name})
	if file == nil {
		return nil, err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(file.Data), "\ufeff")) {
		if parts := strings.Split(strings.TrimSpace(line), ":"); len(parts) >= fields && !strings.HasPrefix(parts[0], "#") {
			if id, ok := parseID(parts[2]); ok {
				records = append(records, record{parts[0], id, parts[3:]})
			}
		}
	}
	return records, nil
}

// lookUp finds a name or a number. A number, and root, need no record.
func lookUp(records []record, key string) (record, bool) {
	id, numeric := parseID(key)
	if i := slices.IndexFunc(records, func(r record) bool { return numeric && r.id == id || !numeric && r.name == key }); i >= 0 {
		return records[i], true
	}
	if key == "root" || numeric && id == 0 {
		return record{name: "root", rest: []string{"0", "", "/root"}}, true
	}
	return record{id: id, rest: []string{"0", "", "/"}}, numeric
}

// findUser resolves "user" or "user:group" as a container runtime does: a user who is given a group is in no other.
func (t *tree) findUser(spec string) (*account, error) {
	users, usersErr := t.records("passwd", 6)
	groups, groupsErr := t.records("group", 4)
	if err := errors.Join(usersErr, groupsErr); err != nil {
		return nil, err
	}
	userKey, groupKey, hasGroup := strings.Cut(spec, ":")
	user, ok := lookUp(users, userKey)
	if !ok {
		return nil, errors.New(`the image's /etc/passwd has no such user; add it there, or give numbers such as "1000:1000"`)
	}
	if !hasGroup {
		groupKey = user.rest[0]
	}
	group, ok := lookUp(groups, groupKey)
	if !ok {
		return nil, fmt.Errorf("the image's /etc/group has no group %.80q", groupKey)
	}
	a := &account{name: user.name, home: cmp.Or(user.rest[2], "/"), uid: user.id, gid: group.id, groups: []uint32{group.id}}
	for _, other := range groups {
		if !hasGroup && a.name != "" && slices.Contains(strings.Split(other.rest[0], ","), a.name) {
			a.groups = append(a.groups, other.id)
		}
	}
	slices.Sort(a.groups)
	a.groups = slices.Compact(a.groups)
	return a, nil
}

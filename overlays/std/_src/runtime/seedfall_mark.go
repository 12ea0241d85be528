// Finding the goroutines that can never run again.
//
// A goroutine that waits for a channel or a sync value can be woken only by code that can reach it. So this marks what
// can be reached from the globals and from the goroutines that may run, and each waiting goroutine whose channel gets
// marked joins those. The rest have leaked.
//
// The collector does the same for the goroutineleak profile. It is not used here, because it changes the process, cannot
// stop early, and follows a waiting sender's pointer to its value. When that value is a variable of a closure that also
// holds the channel, the channel counts as reachable and the leak is missed.

package runtime

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

// simMarker is one search. It keeps addresses as numbers, since storing a pointer may call the write barrier.
type simMarker struct {
	// running is the g that the process was suspended on, and runningSP its stack pointer.
	running, runningSP uintptr
	// suspects counts the goroutines that nothing has yet been found to wake. The search ends when there are none.
	suspects int

	// marks has one bit for each word below limit. A suspect's g is marked from the start, so that it is not followed, and
	// the bit after that is set until it is cleared of suspicion.
	marks, limit uintptr
	// waiters is a hash table of simWaiterNodes, with 1<<waiterBits buckets.
	waiters    uintptr
	waiterBits uint
	// The addresses from queue up to queueEnd are still to be scanned. An odd one is a goroutine's g, plus 1.
	queue, queueEnd uintptr

	// stack is the one that is being scanned, and objects has room for simMaxStackObjects of its variables.
	stack   stack
	objects uintptr
}

// simWaiterNode says that a goroutine waits for something in an object.
type simWaiterNode struct{ object, gp, next uint32 }

// simStackObject is a variable on a stack whose address is taken. It is live only if something live points to it.
type simStackObject struct{ start, size, pointerBytes, mask uintptr }

const simMaxStackObjects = 4096

func simWord(address uintptr) uintptr { return *(*uintptr)(add(nil, address)) }

func (k *simMarker) bit(address uintptr) (*uint8, uint8) {
	return (*uint8)(add(nil, k.marks+address/64)), 1 << (address / 8 % 8)
}

func (k *simMarker) marked(address uintptr) bool {
	b, mask := k.bit(address)
	return *b&mask != 0
}

func (k *simMarker) mark(address uintptr) {
	b, mask := k.bit(address)
	*b |= mask
}

func (k *simMarker) push(entry uintptr) {
	*(*uint32)(add(nil, k.queueEnd)) = uint32(entry)
	k.queueEnd += 4
}

func (k *simMarker) bucket(object uintptr) *uint32 {
	return (*uint32)(add(nil, k.waiters+4*uintptr(simHash(uint32(object), k.waiterBits))))
}

// simObject returns the start of the heap object that address is in, and its span, which is nil if there is none.
func simObject(address uintptr) (uintptr, *mspan) {
	s := spanOfHeap(address)
	if s == nil {
		return 0, nil
	}
	return s.base() + s.objIndex(address)*s.elemsize, s
}

// leaked reports whether gp is still a suspect. After run, that means that it can never run again.
func (k *simMarker) leaked(gp *g) bool {
	return k.suspects > 0 && k.marked(uintptr(unsafe.Pointer(gp))+goarch.PtrSize)
}

func (k *simMarker) run(scratch *simScratch) {
	k.limit = bloc
	k.marks = uintptr(scratch.take(k.limit/64 + 1))
	for k.waiterBits = 9; 1<<k.waiterBits < 2*len(allgs); {
		k.waiterBits++
	}
	k.waiters = uintptr(scratch.take(4 << k.waiterBits))
	for _, gp := range allgs {
		if simWaiting(gp) && simMayLeak(gp) && !isSystemGoroutine(gp, false) {
			k.suspect(gp, scratch)
		}
	}
	if k.suspects == 0 {
		return
	}
	// Each object is queued once, and takes at least 8 bytes.
	k.queue = uintptr(scratch.take(k.limit / 2))
	k.queueEnd = k.queue
	k.objects = uintptr(scratch.take(simMaxStackObjects * unsafe.Sizeof(simStackObject{})))

	for _, gp := range allgs {
		if simAlive(gp) && !k.leaked(gp) {
			k.push(uintptr(unsafe.Pointer(gp)) + 1)
		}
	}
	k.drain()
	for _, module := range activeModules() {
		k.scanMasked(module.data, module.edata-module.data, module.gcdatamask.bytedata)
		k.scanMasked(module.bss, module.ebss-module.bss, module.gcbssmask.bytedata)
	}
	k.drain()
	if k.suspects > 0 {
		k.scanFinalizers()
		k.drain()
	}
}

// simWaitedFor returns the address that one of a goroutine's sudogs waits for, and its next sudog. The waitlink of a
// semaphore's sudog leads to other goroutines.
func simWaitedFor(gp *g, sg *sudog) (uintptr, *sudog) {
	if simSyncWaits>>gp.waitreason&1 != 0 {
		return sg.elem.uintptr(), nil
	}
	return sg.c.uintptr(), sg.waitlink
}

// suspect hides a waiting goroutine from the search, unless it waits for a global.
func (k *simMarker) suspect(gp *g, scratch *simScratch) {
	if simSyncWaits>>gp.waitreason&1 != 0 && (gp.waiting == nil || spanOfHeap(gp.waiting.elem.uintptr()) == nil) {
		return
	}
	address := uintptr(unsafe.Pointer(gp))
	start, _ := simObject(address)
	k.mark(start)
	k.mark(address + goarch.PtrSize)
	k.suspects++
	for sg := gp.waiting; sg != nil; {
		k.mark(uintptr(unsafe.Pointer(sg)))
		var waited uintptr
		waited, sg = simWaitedFor(gp, sg)
		object, _ := simObject(waited)
		node, bucket := (*simWaiterNode)(scratch.take(unsafe.Sizeof(simWaiterNode{}))), k.bucket(object)
		*node = simWaiterNode{uint32(object), uint32(address), *bucket}
		*bucket = uint32(uintptr(unsafe.Pointer(node)))
	}
}

// reach marks what a pointer points to, and clears the goroutines that wait for it.
func (k *simMarker) reach(pointer uintptr) {
	if pointer >= k.limit {
		return
	}
	if k.stack.lo <= pointer && pointer < k.stack.hi {
		k.mark(pointer)
		return
	}
	s := spanOfHeap(pointer)
	if s == nil {
		return
	}
	object := s.base() + s.objIndex(pointer)*s.elemsize
	if k.marked(object) {
		return
	}
	k.mark(object)
	if !s.spanclass.noscan() {
		k.push(object)
	}
	for next := *k.bucket(object); next != 0; {
		node := (*simWaiterNode)(add(nil, uintptr(next)))
		if b, mask := k.bit(uintptr(node.gp) + goarch.PtrSize); node.object == uint32(object) && *b&mask != 0 {
			*b &^= mask
			k.suspects--
			k.push(uintptr(node.gp) + 1)
		}
		next = node.next
	}
}

func (k *simMarker) drain() {
	for k.queueEnd > k.queue && k.suspects > 0 {
		k.queueEnd -= 4
		if entry := uintptr(*(*uint32)(add(nil, k.queueEnd))); entry&1 != 0 {
			k.scanGoroutine((*g)(add(nil, entry-1)))
		} else {
			k.scanObject(entry, spanOfUnchecked(entry))
		}
	}
}

func (k *simMarker) scanObject(object uintptr, s *mspan) {
	if !heapBitsInSpan(s.elemsize) {
		typ := s.largeType
		if s.spanclass.sizeclass() != 0 {
			typ = *(**_type)(add(nil, object))
		}
		if typ == nil || !simHasMask(typ) {
			k.scanAnyWords(object, s.elemsize)
			return
		}
	}
	for pointers := s.typePointersOfUnchecked(object); ; {
		var address uintptr
		if pointers, address = pointers.nextFast(); address == 0 {
			if pointers, address = pointers.next(object + s.elemsize); address == 0 {
				return
			}
		}
		if pointer := simWord(address); pointer >= firstmoduledata.end {
			k.reach(pointer)
		}
	}
}

// simHasMask reports whether a type's map of pointers exists. That of a large type is built when it is first asked for,
// which would change the process.
func simHasMask(typ *_type) bool {
	if typ.TFlag&abi.TFlagGCMaskOnDemand == 0 {
		return true
	}
	mask := *(**byte)(unsafe.Pointer(typ.GCData))
	return mask != nil && mask != &inProgress
}

// scanMasked follows the words that have a bit in mask.
func (k *simMarker) scanMasked(start, size uintptr, mask *uint8) {
	for offset := uintptr(0); offset < size && k.suspects > 0; offset += 8 * goarch.PtrSize {
		for bits, at := *addb(mask, offset/(8*goarch.PtrSize)), offset; bits != 0 && at < size; bits, at = bits>>1, at+goarch.PtrSize {
			if bits&1 != 0 && simWord(start+at) >= firstmoduledata.end {
				k.reach(simWord(start + at))
			}
		}
	}
}

// scanAnyWords follows each word that could be a pointer.
func (k *simMarker) scanAnyWords(start, size uintptr) {
	for at := start; at < start+size; at += goarch.PtrSize {
		pointer := simWord(at)
		if pointer >= k.limit {
			continue
		}
		if s := spanOfHeap(pointer); s == nil || !simDead(s, s.objIndex(pointer)) {
			k.reach(pointer)
		}
	}
}

// simDead reports whether a slot is free, or has garbage that awaits sweeping. Its contents cannot be trusted.
func simDead(s *mspan, index uintptr) bool {
	if unswept := s.sweepgen == mheap_.sweepgen-2; unswept {
		return !s.markBitsForIndex(index).isMarked()
	}
	return s.isFree(index)
}

// scanFinalizers follows what the collector may yet hand back to the program: the objects of finalizers, cleanups
// and weak pointers.
func (k *simMarker) scanFinalizers() {
	for block := allfin; block != nil; block = block.alllink {
		k.scanAnyWords(uintptr(unsafe.Pointer(&block.fin)), uintptr(block.cnt)*unsafe.Sizeof(block.fin[0]))
	}
	for block := (*cleanupBlock)(gcCleanups.all.Load()); block != nil; block = block.alllink {
		k.scanAnyWords(uintptr(unsafe.Pointer(&block.cleanups)), uintptr(block.n)*unsafe.Sizeof(block.cleanups[0]))
	}
	for _, s := range mheap_.allspans {
		if s.state.get() != mSpanInUse {
			continue
		}
		for sp := s.specials; sp != nil; sp = sp.next {
			switch object := s.base() + uintptr(sp.offset); sp.kind {
			case _KindSpecialFinalizer:
				k.reach(object)
				k.reach(uintptr(unsafe.Pointer((*specialfinalizer)(unsafe.Pointer(sp)).fn)))
			case _KindSpecialCleanup:
				cleanup := &(*specialCleanup)(unsafe.Pointer(sp)).cleanup
				k.scanAnyWords(uintptr(unsafe.Pointer(cleanup)), unsafe.Sizeof(*cleanup))
			case _KindSpecialWeakHandle:
				if !simDead(s, s.objIndex(object)) {
					k.reach(object)
				}
			}
		}
	}
}

// scanGoroutine follows all that a goroutine which may run can reach, by the collector's rules for stacks.
func (k *simMarker) scanGoroutine(gp *g) {
	k.stack = gp.stack
	k.scanObject(simObject(uintptr(unsafe.Pointer(gp))))
	if simWaiting(gp) && simMayLeak(gp) {
		for sg := gp.waiting; sg != nil; _, sg = simWaitedFor(gp, sg) {
			k.reach(sg.c.uintptr())
			k.reach(sg.elem.uintptr())
		}
	}
	for d := gp._defer; d != nil; d = d.link {
		k.reach(uintptr(unsafe.Pointer(d)))
		k.reach(*(*uintptr)(unsafe.Pointer(&d.fn)))
	}

	objects := (*[simMaxStackObjects]simStackObject)(add(nil, k.objects))[:0]
	var u unwinder
	if uintptr(unsafe.Pointer(gp)) == k.running {
		u.initAt(simWord(k.runningSP-goarch.PtrSize), k.runningSP, 0, gp, 0)
	} else {
		u.init(gp, 0)
	}
	for interrupted := false; u.valid(); u.next() {
		frame := &u.frame
		// asyncPreempt, and the function that it interrupted, have no map of their pointers.
		if preempting := frame.fn.funcID == abi.FuncID_asyncPreempt; preempting || interrupted {
			k.scanAnyWords(frame.sp, frame.argp+frame.argBytes()-frame.sp)
			interrupted = preempting
			continue
		}
		objects = k.scanFrame(frame, objects)
	}
	k.scanStackObjects(objects)
	k.stack = stack{}
}

// scanFrame follows a frame's live pointers, and adds its stack objects to a list.
func (k *simMarker) scanFrame(frame *stkframe, objects []simStackObject) []simStackObject {
	locals, args, records := frame.getStackMap(false)
	size := uintptr(locals.n) * goarch.PtrSize
	k.scanMasked(frame.varp-size, size, locals.bytedata)
	k.scanMasked(frame.argp, uintptr(args.n)*goarch.PtrSize, args.bytedata)
	for i := range records {
		record := &records[i]
		start := frame.argp + uintptr(record.off)
		if record.off < 0 {
			start = frame.varp + uintptr(record.off)
		}
		switch pointerBytes, mask := record.gcdata(); {
		case frame.varp == 0 || start < frame.sp: // The frame is not yet set up.
		case len(objects) == cap(objects):
			k.scanAnyWords(start, pointerBytes)
		default:
			objects = objects[:len(objects)+1]
			objects[len(objects)-1] = simStackObject{start, uintptr(record.size), pointerBytes, uintptr(unsafe.Pointer(mask))}
		}
	}
	return objects
}

// scanStackObjects scans those that are pointed to, until there are no more. One that only a guess points to may not be
// initialized, so every pointer in them is checked as a guess.
func (k *simMarker) scanStackObjects(objects []simStackObject) {
	for more := true; more; {
		more = false
		for i := range objects {
			o := &objects[i]
			at := o.start
			for at < o.start+o.size && !k.marked(at) {
				at += goarch.PtrSize
			}
			if at >= o.start+o.size {
				continue
			}
			for word := uintptr(0); word < o.pointerBytes/goarch.PtrSize; word++ {
				if *(*uint8)(add(nil, o.mask+word/8))>>(word%8)&1 != 0 {
					k.scanAnyWords(o.start+word*goarch.PtrSize, goarch.PtrSize)
				}
			}
			o.size, more = 0, true
		}
	}
}

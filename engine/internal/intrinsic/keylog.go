package intrinsic

import "github.com/seedfall/seedfall/engine/internal/memory"

// CallKeyLog is made on entry to the function that crypto/tls gives each secret to. It is no intrinsic, since the host
// only looks: it costs no fuel, and the function then runs.
const CallKeyLog = CallMismatch - 1

const keyLogFunction = "crypto_tls.__Config_.writeKeyLog"

// KeyLog returns the arguments of a CallKeyLog, which are the guest's memory, or nothing if they are not.
func KeyLog(space *memory.Space, sp uint64) (label string, clientRandom, secret []byte) {
	const words, longestLabel = 9, 64
	f := frame{space: space}
	if f.words = f.bytes(sp+8, 8*words); f.badAddress {
		return "", nil, nil
	}
	name, clientRandom, secret := f.slice(1), f.slice(3), f.slice(6)
	if f.badAddress || len(name) > longestLabel {
		return "", nil, nil
	}
	return string(name), clientRandom, secret
}

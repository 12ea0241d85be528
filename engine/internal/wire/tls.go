package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"encoding/binary"
	"hash"
	"slices"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

// The parts of RFC 5246 and RFC 8446 that it takes to open and seal records.
const (
	recordHeader = 5
	maxPlaintext = 1 << 14
	nonceSize    = 12
	tagSize      = 16

	recordChangeCipher = 20
	recordHandshake    = 22
	recordData         = 23

	clientHello = 1
	serverHello = 2
)

// session is the TLS of one connection: version 1.3, or 1.2 with AES-GCM or ChaCha20.
type session struct {
	greeted                    bool
	clientRandom, serverRandom [32]byte
	suite                      suite
	directions                 [2]direction
}

// suite is the name of a cipher suite.
type suite string

// direction is what one side sends.
type direction struct {
	// secret is the traffic secret, or in TLS 1.2 the master secret. key and iv are made from it.
	secret, key, iv string
	// encrypts is whether its records are those of the secret, and sequence how many of them there have been.
	encrypts bool
	sequence uint64
	// partial is the start of a record.
	partial []byte
}

func (s *session) clone() *session {
	if s == nil {
		return nil
	}
	c := *s
	for side := range c.directions {
		c.directions[side].partial = slices.Clone(s.directions[side].partial)
	}
	return &c
}

func (s *session) size() int {
	if s == nil {
		return 0
	}
	return cap(s.directions[Client].partial) + cap(s.directions[Server].partial)
}

func (s *session) forget() {
	if s != nil {
		s.directions = [2]direction{}
	}
}

// learn takes in a secret. Those of the handshake are not needed.
func (s *session) learn(label string, secret []byte) {
	for side, wanted := range [...]string{Client: "CLIENT_TRAFFIC_SECRET_0", Server: "SERVER_TRAFFIC_SECRET_0"} {
		if d := &s.directions[side]; (label == wanted || label == "CLIENT_RANDOM") && d.secret == "" && len(secret) >= sha256.Size && len(secret) <= sha512.Size {
			d.secret = string(secret)
		}
	}
}

// decrypt calls visit with the plain text of each record of data that b completes, and with how much of b that has used.
func (s *session) decrypt(side Side, b []byte, visit func(text []byte, used int) error) error {
	d, rest := &s.directions[side], b
	if len(d.partial) > 0 {
		rest = append(d.partial, b...)
	}
	for len(rest) >= recordHeader {
		size := recordHeader + int(binary.BigEndian.Uint16(rest[3:]))
		if rest[1] != 3 {
			return errUnreadable
		} else if len(rest) < size {
			break
		}
		text, err := s.record(side, rest[:size])
		if rest = rest[size:]; err == nil && len(text) > 0 {
			err = visit(text, len(b)-len(rest))
		}
		if err != nil {
			return err
		}
	}
	d.partial = append([]byte(nil), rest...)
	return nil
}

// record returns the application's data in a record.
func (s *session) record(side Side, record []byte) ([]byte, error) {
	d, kind := &s.directions[side], record[0]
	switch modern := s.suite.isModern(); {
	case modern && kind == recordData:
		return s.modernRecord(side, record)
	case !modern && d.encrypts:
		text, ok := s.open(side, record)
		if !ok {
			return nil, errUnreadable
		} else if kind == recordData {
			return text, nil
		}
	case kind == recordChangeCipher && s.suite != "" && !modern:
		d.encrypts = true
	case kind == recordHandshake:
		s.hello(side, record[recordHeader:])
	}
	return nil, nil
}

// hello reads a handshake message, if it is one of the two that are wanted.
func (s *session) hello(side Side, b []byte) {
	const random, sessionID = 6, 38
	switch {
	case len(b) <= sessionID:
	case side == Client && b[0] == clientHello && !s.greeted:
		s.greeted, s.clientRandom = true, [32]byte(b[random:])
	case side == Server && b[0] == serverHello && len(b) >= sessionID+int(b[sessionID])+3:
		s.serverRandom, s.suite = [32]byte(b[random:]), suite(tls.CipherSuiteName(binary.BigEndian.Uint16(b[sessionID+1+int(b[sessionID]):])))
	}
}

// modernRecord opens one of TLS 1.3. Those of the handshake look the same, and are told by failing to open.
func (s *session) modernRecord(side Side, record []byte) ([]byte, error) {
	d := &s.directions[side]
	text, ok := s.open(side, record)
	for len(text) > 0 && text[len(text)-1] == 0 {
		text = text[:len(text)-1]
	}
	switch last := len(text) - 1; {
	case !ok && d.encrypts:
		return nil, errUnreadable
	case last >= 0 && text[last] == recordData:
		return text[:last], nil
	}
	return nil, nil
}

func (s *session) open(side Side, record []byte) ([]byte, bool) {
	d, sealed := &s.directions[side], record[recordHeader:]
	aead := s.cipher(side, d)
	if aead == nil || len(sealed) < nonceSize-len(d.iv)+tagSize {
		return nil, false
	}
	nonce := d.nonce()
	if explicit := nonceSize - len(d.iv); explicit > 0 {
		nonce, sealed = append([]byte(d.iv), sealed[:explicit]...), sealed[explicit:]
	}
	text, err := aead.Open(nil, nonce, sealed, s.additionalData(d, record[:recordHeader], len(sealed)-tagSize))
	if err == nil {
		d.encrypts = true
		d.sequence++
	}
	return text, err == nil
}

// encrypt returns the records in which a server whose state is d would send some text, or nil if it cannot.
func (s *session) encrypt(d direction, text []byte) (records []byte) {
	aead := s.cipher(Server, &d)
	if aead == nil || len(d.partial) > 0 || !s.suite.isModern() && !d.encrypts {
		return nil
	}
	for part := range slices.Chunk(text, maxPlaintext) {
		if s.suite.isModern() {
			part = append(part, recordData) // Chunk leaves no room, so this copies.
		}
		nonce := d.nonce()
		explicit := nonce[len(d.iv):]
		header := binary.BigEndian.AppendUint16([]byte{recordData, 3, 3}, uint16(len(explicit)+len(part)+tagSize))
		records = aead.Seal(slices.Concat(records, header, explicit), nonce, part, s.additionalData(&d, header, len(part)))
		d.sequence++
	}
	return records
}

func (d *direction) nonce() []byte {
	nonce := binary.BigEndian.AppendUint64(make([]byte, 4, nonceSize), d.sequence)
	for i := range len(d.iv) {
		nonce[i] ^= d.iv[i]
	}
	return nonce
}

func (s *session) additionalData(d *direction, header []byte, size int) []byte {
	if s.suite.isModern() {
		return header
	}
	return binary.BigEndian.AppendUint16(append(binary.BigEndian.AppendUint64(nil, d.sequence), header[:3]...), uint16(size))
}

// cipher returns nil if the secret or the suite is not known.
func (s *session) cipher(side Side, d *direction) cipher.AEAD {
	keySize, chacha := s.suite.keySize(), strings.Contains(string(s.suite), "CHACHA20")
	switch {
	case d.secret == "" || keySize == 0:
		return nil
	case d.key != "":
	case s.suite.isModern():
		d.key, d.iv = s.suite.expand(d.secret, "key", keySize), s.suite.expand(d.secret, "iv", nonceSize)
	default:
		ivSize := 4
		if chacha {
			ivSize = nonceSize
		}
		block := s.suite.prf(d.secret, slices.Concat([]byte("key expansion"), s.serverRandom[:], s.clientRandom[:]), 2*(keySize+ivSize))
		d.key, d.iv = block[int(side)*keySize:][:keySize], block[2*keySize+int(side)*ivSize:][:ivSize]
	}
	var aead cipher.AEAD
	block, err := aes.NewCipher([]byte(d.key))
	if chacha {
		aead, err = chacha20poly1305.New([]byte(d.key))
	} else if err == nil {
		aead, err = cipher.NewGCM(block)
	}
	if err != nil {
		return nil
	}
	return aead
}

// isModern reports whether it belongs to TLS 1.3.
func (s suite) isModern() bool {
	return strings.HasPrefix(string(s), "TLS_") && !strings.Contains(string(s), "_WITH_")
}

func (s suite) keySize() int {
	switch {
	case strings.Contains(string(s), "AES_128_GCM"):
		return 16
	case strings.Contains(string(s), "AES_256_GCM"), strings.Contains(string(s), "CHACHA20"):
		return 32
	}
	return 0
}

func (s suite) hash() hash.Hash {
	if strings.HasSuffix(string(s), "SHA384") {
		return sha512.New384()
	}
	return sha256.New()
}

// expand is HKDF-Expand-Label, with no context.
func (s suite) expand(secret, label string, size int) string {
	label = "tls13 " + label
	key, _ := hkdf.Expand(s.hash, []byte(secret), string([]byte{0, byte(size), byte(len(label))})+label+"\x00", size) // Only a far larger size fails.
	return string(key)
}

// prf is P_hash, of TLS 1.2.
func (s suite) prf(secret string, seed []byte, size int) (out string) {
	mac := func(b []byte) []byte {
		h := hmac.New(s.hash, []byte(secret))
		h.Write(b)
		return h.Sum(nil)
	}
	for a := mac(seed); len(out) < size; a = mac(a) {
		out += string(mac(slices.Concat(a, seed)))
	}
	return out
}

module github.com/seedfall/seedfall

go 1.26.0

require (
	github.com/tetratelabs/wazero v1.12.0
	golang.org/x/sys v0.44.0
)

require (
	github.com/google/go-dap v0.12.0
	github.com/jackc/pgx/v5 v5.0.0
	golang.org/x/net v0.47.0
	golang.org/x/term v0.41.0
)

require (
	github.com/anishathalye/porcupine v1.3.1
	github.com/cockroachdb/datadriven v1.0.2
	github.com/pmezard/go-difflib v1.0.0
	olympos.io/encoding/edn v0.0.0-20201019073823-d3554ca0b0a3
)

require (
	github.com/google/go-jsonnet v0.22.0
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/spf13/cobra v1.10.2
	github.com/spf13/pflag v1.0.9
	golang.org/x/crypto v0.45.0
	sigs.k8s.io/yaml v1.4.0
)

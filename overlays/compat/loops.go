package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
)

// The compiler empties a loop that has no way out and makes no call, such as `for { n++ }`, and keeps none of its lines.
// A program that spins there could then be shown only at the line before. So such a loop gets a statement that does
// nothing, but that the compiler keeps. It has no name in it that the package could have redefined.
const keepLine = "select { case <-(chan struct{})(nil): default: };"

// mayLoopForever spares most files the parsing.
var mayLoopForever = regexp.MustCompile(`\bfor\s*\{|\bfor\b.*;\s*;`)

// keepEndlessLoops returns a Go file with keepLine at the start of each such loop's body. No line moves.
func keepEndlessLoops(text []byte) []byte {
	if !mayLoopForever.Match(text) {
		return text
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return text // The compiler will report it.
	}
	var offsets []int
	for node := range ast.Preorder(parsed) {
		if loop, ok := node.(*ast.ForStmt); ok && loop.Cond == nil && onlyComputes(loop.Body) {
			offsets = append(offsets, int(loop.Body.Lbrace-parsed.FileStart)+1)
		}
	}
	for _, offset := range slices.Backward(offsets) {
		text = slices.Concat(text[:offset], []byte(keepLine), text[offset:])
	}
	return text
}

// onlyComputes reports whether a loop's body has no call, no use of a channel and no way out.
func onlyComputes(body *ast.BlockStmt) bool {
	for node := range ast.Preorder(body) {
		switch node := node.(type) {
		case *ast.CallExpr, *ast.ReturnStmt, *ast.SelectStmt, *ast.SendStmt, *ast.RangeStmt:
			return false
		case *ast.BranchStmt:
			if node.Tok != token.CONTINUE || node.Label != nil {
				return false
			}
		case *ast.UnaryExpr:
			if node.Op == token.ARROW {
				return false
			}
		}
	}
	return true
}

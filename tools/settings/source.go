package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// source is what the product's code says of settings.
type source struct {
	// declared has the fields that follow a blank one with a topic or a place.
	declared []setting
	// bound has the fields of the structs that are filled from the settings, whether or not they are declared so.
	bound []setting
	// named has the settings that are taken by name, and variables those of the environment. Each gives its file.
	named, variables map[string]string
	// literals holds every string in the code, but for those of the tables of Salt's settings and defaults.
	literals map[string]bool

	// These are by "folder.Name".
	structs   map[string]*ast.StructType
	constants map[string]string
}

var (
	notTheProduct = []string{"e2e", "examples", "testdata", "testkit", "tools"}
	saltsTables   = regexp.MustCompile(`^internal/data/config/(salt_table|salt_settings|defaults)\.go$`)
	// opts matches an expression for the settings, and section one for a mapping among them.
	opts       = regexp.MustCompile(`(^|\.)[oO]pts(\(\))?$`)
	section    = regexp.MustCompile(`[oO]pts(?:\(\))?\.GetDict\("(.*)"\)$`)
	pythonRead = regexp.MustCompile(`opts(?:__)?(?:\.get\(|\[)"([\w.]+)"`)
	// likeASetting matches the strings that count as read in a file that computes a setting's name.
	likeASetting = regexp.MustCompile(`^[a-z]+(_[a-z]+)+$`)
)

func readSource(tree fs.FS) (*source, error) {
	s := &source{
		named: map[string]string{}, variables: map[string]string{}, literals: map[string]bool{},
		structs: map[string]*ast.StructType{}, constants: map[string]string{},
	}
	var files []file
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (slices.Contains(notTheProduct, entry.Name()) || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) == ".py":
			text, err := fs.ReadFile(tree, name)
			for _, match := range pythonRead.FindAllStringSubmatch(string(text), -1) {
				s.named[match[1]] = name
			}
			return err
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || saltsTables.MatchString(name):
			return nil
		}
		text, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		files = append(files, file{s, name, parsed})
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		f.findDeclarations()
	}
	for _, f := range files {
		f.findReads()
	}
	return s, nil
}

type file struct {
	*source
	name   string
	syntax *ast.File
}

func (f file) findDeclarations() {
	for node := range ast.Preorder(f.syntax) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			if declared, ok := node.Type.(*ast.StructType); ok {
				f.structs[f.fullName(node.Name)] = declared
			}
		case *ast.GenDecl:
			for _, spec := range node.Specs {
				if named, ok := spec.(*ast.ValueSpec); ok && node.Tok == token.CONST && len(named.Values) == 1 {
					f.constants[f.fullName(named.Names[0])] = f.text(named.Values[0])
				}
			}
		case *ast.StructType:
			for _, field := range f.fields(node) {
				if field.table() != "" {
					f.declared = append(f.declared, field)
				}
			}
		case *ast.BasicLit:
			f.literals[f.text(node)] = true
		}
	}
}

func (f file) fields(declared *ast.StructType) (fields []setting) {
	var heading reflect.StructTag
	for _, field := range declared.Fields.List {
		if field.Tag == nil {
			continue
		}
		tag := reflect.StructTag(f.text(field.Tag))
		if tag.Get("arg") != "" {
			// Of two tags with one key, Get takes the first.
			fields = append(fields, setting{tag + " " + heading, types.ExprString(field.Type), f.name})
		} else if tag.Get("topic")+tag.Get("under") != "" {
			heading = tag
		}
	}
	return fields
}

func (f file) findReads() {
	var computes bool
	var candidates []string
	for node := range ast.Preorder(f.syntax) {
		switch node := node.(type) {
		case *ast.BasicLit:
			if text := f.text(node); likeASetting.MatchString(text) {
				candidates = append(candidates, text)
			}
		case *ast.CallExpr:
			f.noteBinding(node)
			if key, into := f.keyOf(node); key != nil && f.text(key) != "" {
				into[f.text(key)] = f.name
			} else if key != nil && !strings.HasPrefix(types.ExprString(node.Fun), "os.") {
				computes = true
			}
		}
	}
	for _, name := range candidates {
		if computes && !slices.Contains(notSettings, name) {
			f.named[name] = f.name
		}
	}
}

// notSettings are not read as settings, but stand in files that compute the name of one.
var notSettings = strings.Fields("acceptance_wait_time check_cmd deb_postgres disable_ssl maintenance_db merge_all")

// keyOf returns the argument that names a setting or a variable, if the call reads one, and where to note it.
func (f file) keyOf(call *ast.CallExpr) (ast.Expr, map[string]string) {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) == 0 {
		return nil, nil
	}
	receiver, name := types.ExprString(method.X), method.Sel.Name
	switch key := call.Args[len(call.Args)-1]; {
	case receiver == "os" && (name == "Getenv" || name == "LookupEnv"):
		return key, f.variables
	case receiver == "config" && name == "Option", name == "IsSet",
		opts.MatchString(receiver) && slices.Contains([]string{"Get", "GetString", "GetDict", "Has", "Lookup"}, name):
		return key, f.named
	case name == "Invoke" && slices.Contains([]string{"config.get", "config.option"}, f.text(call.Args[0])):
		if arguments, ok := call.Args[1].(*ast.CompositeLit); ok {
			return arguments.Elts[0], f.named
		}
	case section.MatchString(receiver) && strings.Contains(receiver, "rest_cherrypy") && f.text(key) != "":
		return &ast.BasicLit{Value: strconv.Quote("rest_cherrypy:" + f.text(key))}, f.named
	}
	return nil, nil
}

// noteBinding takes the fields of the struct that config.Read, or decl.Pick from the settings, fills.
func (f file) noteBinding(call *ast.CallExpr) {
	generic, ok := call.Fun.(*ast.IndexExpr)
	if !ok || len(call.Args) != 1 {
		return
	}
	function, from := types.ExprString(generic.X), types.ExprString(call.Args[0])
	var place reflect.StructTag
	if match := section.FindStringSubmatch(from); match != nil && function == "decl.Pick" {
		place = reflect.StructTag(" under:" + strconv.Quote(match[1]))
	} else if function != "config.Read" && (function != "decl.Pick" || !opts.MatchString(from)) {
		return
	}
	declared, ok := generic.Index.(*ast.StructType)
	if !ok {
		declared = f.structs[f.fullName(generic.Index)]
	}
	if declared == nil {
		return // A type parameter.
	}
	for _, field := range f.fields(declared) {
		field.StructTag += place
		f.bound = append(f.bound, field)
	}
}

// fullName returns "folder.Name" for a name of this package or of one that the file imports.
func (f file) fullName(name ast.Expr) string {
	if qualified, ok := name.(*ast.SelectorExpr); ok {
		for _, imported := range f.syntax.Imports {
			folder := strings.TrimPrefix(f.text(imported.Path), "github.com/brine-sh/brine/")
			if path.Base(folder) == types.ExprString(qualified.X) {
				return folder + "." + qualified.Sel.Name
			}
		}
	}
	return path.Dir(f.name) + "." + types.ExprString(name)
}

// text returns the value of a string literal or constant, or "".
func (f file) text(expression ast.Expr) string {
	if literal, ok := expression.(*ast.BasicLit); ok {
		text, _ := strconv.Unquote(literal.Value) // A number is no text.
		return text
	}
	return f.constants[f.fullName(expression)]
}

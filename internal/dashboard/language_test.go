package dashboard

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"boqd/internal/access"
	"boqd/internal/fault"
	"boqd/web"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func catalogs(t *testing.T) (english, spanish *language) {
	languages, err := loadLanguages(root)
	require.NoError(t, err)
	return languages[0], languages[1]
}

// inspect visits the syntax of the named packages under internal, leaving out their tests.
func inspect(t *testing.T, visit func(ast.Node), packages ...string) {
	for _, name := range packages {
		files, err := filepath.Glob("../" + name + "/*.go")
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range slices.DeleteFunc(files, func(f string) bool { return strings.HasSuffix(f, "_test.go") }) {
			syntax, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
			require.NoError(t, err)
			for node := range ast.Preorder(syntax) {
				visit(node)
			}
		}
	}
}

func literal(expression ast.Expr) (text string) {
	if lit, isLiteral := expression.(*ast.BasicLit); isLiteral {
		text, _ = strconv.Unquote(lit.Value)
	}
	return text
}

// constants visits each named string of the packages, with the name of its type.
func constants(t *testing.T, visit func(name, kind, value string), packages ...string) {
	inspect(t, func(node ast.Node) {
		if spec, isSpec := node.(*ast.ValueSpec); isSpec && len(spec.Values) == 1 && literal(spec.Values[0]) != "" {
			kind := ""
			if name, isNamed := spec.Type.(*ast.Ident); isNamed {
				kind = name.Name
			}
			visit(spec.Names[0].Name, kind, literal(spec.Values[0]))
		}
	}, packages...)
}

// englishTexts finds every sentence of the templates, and every refusal that a page can meet.
func englishTexts(t *testing.T) map[string]bool {
	texts := map[string]bool{}
	call := regexp.MustCompile(`[{( ](?:t "([^"]+)"|plural (?:\([^)]*\)|\S+) "([^"]+)" "([^"]+)")`)
	require.NoError(t, fs.WalkDir(web.Files, "templates", func(path string, _ fs.DirEntry, err error) error {
		source, _ := web.Files.ReadFile(path) // a folder has no text
		for _, match := range call.FindAllStringSubmatch(string(source), -1) {
			for _, text := range match[1:] {
				texts[text] = true
			}
		}
		return err
	}))
	inspect(t, func(node ast.Node) {
		if call, isCall := node.(*ast.CallExpr); isCall {
			function := call.Fun
			if qualified, isQualified := function.(*ast.SelectorExpr); isQualified {
				function = qualified.Sel
			}
			if name, isName := function.(*ast.Ident); isName && name.Name == "Invalid" {
				texts[literal(call.Args[0])] = true
			}
		}
	}, "dashboard", "service", "store")
	delete(texts, "")
	return texts
}

func TestSpanishHasEveryTextAndNoOther(t *testing.T) {
	_, spanish := catalogs(t)
	texts, verbs := englishTexts(t), regexp.MustCompile(`%.`)
	for text := range texts {
		if translation, found := spanish.Texts[text]; !found {
			t.Errorf("web/translations/es.texts.json lacks the text %q", text)
		} else {
			assert.Equal(t, verbs.FindAllString(text, -1), verbs.FindAllString(translation, -1), text)
		}
	}
	for text := range spanish.Texts {
		if !texts[text] {
			t.Errorf("web/translations/es.texts.json has the unused text %q", text)
		}
	}
}

func TestEveryCodeHasALabelInBothLanguages(t *testing.T) {
	english, spanish := catalogs(t)
	constants(t, func(name, kind, code string) {
		// An unexported code never leaves its package.
		if labels, isShown := english.Labels[kind]; isShown && ast.IsExported(name) {
			assert.Contains(t, labels, code, kind)
		}
	}, "store", "config")
	for kind, labels := range english.Labels {
		assert.ElementsMatch(t, slices.Collect(maps.Keys(labels)), slices.Collect(maps.Keys(spanish.Labels[kind])), kind)
	}
}

func TestSpanishHasEveryFaultRefusalAndReason(t *testing.T) {
	_, spanish := catalogs(t)
	for kind, english := range fault.Wordings {
		wording := spanish.Faults[kind]
		assert.True(t, wording.Cause != "" && wording.Advice != "", "web/translations/es.json lacks the fault %s", kind)
		assert.Equal(t, strings.Count(english.Cause+english.Advice, "{}"), strings.Count(wording.Cause+wording.Advice, "{}"), kind)
	}
	constants(t, func(name, kind, value string) {
		if kind == "Cause" {
			assert.NotEmpty(t, spanish.Refusals[access.Cause(value)], "web/translations/es.json lacks the refusal %s", value)
		}
		if strings.HasPrefix(name, "Reason") {
			assert.NotEmpty(t, spanish.Reasons[value], "web/translations/es.json lacks the reason %q", value)
		}
	}, "access", "message", "expression", "key", "reprocess")
}

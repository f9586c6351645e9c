package experience

import (
	"cmp"
	"fmt"

	"github.com/mdpconform/mdpconform/mdp"
)

// FormatKeyword formats name and value as a Python keyword argument.
func FormatKeyword(name string, value any) string {
	if isTrue, isBool := value.(bool); isBool {
		return name + "=" + map[bool]string{true: "True", false: "False"}[isTrue]
	}
	return fmt.Sprintf("%s=%#v", name, value)
}

// ListClaimKeywords formats the precision of claims, and each tolerance that is not 0.
func ListClaimKeywords(claims mdp.Claims) []string {
	keywords := []string{FormatKeyword("precision", cmp.Or(claims.Precision, mdp.Float64))}
	if claims.Relative > 0 {
		keywords = append(keywords, FormatKeyword("relative", claims.Relative))
	}
	if claims.PrintError > 0 {
		keywords = append(keywords, FormatKeyword("print_error", claims.PrintError))
	}
	return keywords
}

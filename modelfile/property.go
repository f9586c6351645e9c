package modelfile

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/mdp"
)

// A property is a query in the supported subset of PRISM's property language.
type property struct {
	isReward       bool // the operator is R, not P
	rewardSelector rewardSelector
	direction      string // "min", "max", or empty for a Markov chain

	// isLongRun is set for a long-run average: of the rewards if isReward is set, and otherwise of the indicator of goalFormula.
	isLongRun bool

	discount    number // 1 unless the property or Options.Gamma sets a discount
	hasDiscount bool   // the property sets a discount

	// The path formula is "safeFormula U goalFormula". F φ is "true U φ", and the cumulative reward C is "true U false".
	safeFormula, goalFormula ast.Expr
	isCumulative             bool
	labelNames               []string // in the formulas, labelPrefix followed by i denotes labelNames[i]
}

// A statePredicate reports whether state satisfies a formula.
type statePredicate func(state int32) bool

// labelPrefix starts the identifier that replaces a quoted label. It is not valid in a PRISM identifier.
const labelPrefix = "ł"

const propertyHelpText = `the supported properties are Pmin, Pmax, Rmin and Rmax of F "label", of "label" U "label" (for P) and of C (for R), ` +
	`as in 'Pmax=? [F "goal"]', and the long-run averages 'Rmax=? [LRA]' and 'LRAmax=? ["label"]', also with min or S. Labels can be combined with &, | and !. For a condition on variables, define a label in the model and export the model again`

var (
	propertyPattern    = regexp.MustCompile(`(?s)^\s*([PRS]|LRA)\s*(?:\{\s*("[^"]*"|[^"{}\s]+)\s*\})?\s*(min|max)?\s*=\s*\?\s*\[(.*)\]\s*;?\s*$`)
	quotedLabelPattern = regexp.MustCompile(`"[^"]*"`)
	// PRISM writes C{discount=0.9} and F{discount=0.9}, and Storm writes Cdiscount=0.9.
	discountPattern    = regexp.MustCompile(`^\s*(?:([CF])\s*\{\s*discount\s*=([^{}]*)\}|(C)\s*discount\s*=(.*))`)
	pathFormulaPattern = regexp.MustCompile(`(?s)^\s*(?:(C)|F\b(.+)|(.+)\bU\b(.+?))\s*$`)
)

func parseProperty(text string) (*property, error) {
	const maxLength = 10_000
	syntaxErr := fmt.Errorf("the property %.80q is invalid or not supported; %s", text, propertyHelpText)
	match := propertyPattern.FindStringSubmatch(strings.NewReplacer("“", `"`, "”", `"`).Replace(text))
	if match == nil || len(text) > maxLength {
		return nil, syntaxErr
	}
	selector, isValid := parseRewardSelector(match[2])
	if !isValid {
		return nil, fmt.Errorf("the property selects the reward structure %s, but positions start at 1", match[2])
	}
	p := &property{isReward: match[1] == "R", rewardSelector: selector, direction: match[3], discount: number{Float: 1}}
	switch operand := strings.TrimSpace(match[4]); { // the equivalent path formula has the same labels
	case match[1] == "S" || match[1] == "LRA":
		p.isLongRun = true
		match[4] = "F " + operand
	case p.isReward && (operand == "S" || operand == "LRA" || operand == "MP"):
		p.isLongRun = true
		match[4] = "C"
	}
	pathFormula, err := p.cutDiscount(match[4])
	if err != nil {
		return nil, err
	}
	pathMatch := pathFormulaPattern.FindStringSubmatch(quotedLabelPattern.ReplaceAllStringFunc(pathFormula, func(quotedLabel string) string {
		p.labelNames = append(p.labelNames, strings.Trim(quotedLabel, `"`))
		return fmt.Sprintf(" %s%d ", labelPrefix, len(p.labelNames)-1)
	}))
	// P takes neither a reward selector nor C, and R does not take U.
	if pathMatch == nil || p.isLongRun && p.hasDiscount || !p.isReward && (match[2] != "" || pathMatch[1] != "") || p.isReward && pathMatch[3] != "" {
		return nil, syntaxErr
	}
	p.isCumulative = pathMatch[1] != ""
	// State formulas have the syntax of Go expressions, including the precedence of & over |.
	var safeErr, goalErr error
	p.safeFormula, safeErr = parser.ParseExpr(cmp.Or(pathMatch[3], "true"))
	p.goalFormula, goalErr = parser.ParseExpr(cmp.Or(pathMatch[2], pathMatch[4], "false"))
	if safeErr != nil || goalErr != nil {
		return nil, syntaxErr
	}
	return p, nil
}

// cutDiscount returns pathFormula without its discount option, and stores the option's value in p.discount.
func (p *property) cutDiscount(pathFormula string) (remainder string, err error) {
	match := discountPattern.FindStringSubmatch(pathFormula)
	if match == nil {
		return pathFormula, nil
	}
	p.hasDiscount = true
	p.discount, err = parseCheckerNumber(strings.TrimSpace(match[2]+match[4]), new(numberParser))
	if err = cmp.Or(err, mdp.CheckGamma(p.discount.Float)); err != nil {
		return "", fmt.Errorf("the discount of the property: %w", err)
	}
	return match[1] + match[3] + " " + pathFormula[len(match[0]):], nil
}

// getCriterion returns the criterion of p, or "" if its discount implies the criterion.
func (p *property) getCriterion() mdp.Criterion {
	if p.isLongRun {
		return mdp.CriterionAverage
	}
	return ""
}

func (p *property) isMinimization() bool { return p.direction == "min" }

// requiresGoal reports whether the value of p is infinite under a policy that reaches the goal with probability less than 1.
func (p *property) requiresGoal() bool {
	return p.isReward && !p.isCumulative && mdp.InferCriterion(p.discount.Float).HasObjective()
}

// compileFormula converts the state formula to a predicate over the label sets statesByLabel.
func (p *property) compileFormula(formula ast.Expr, statesByLabel map[string]map[int32]bool) (statePredicate, error) {
	switch node := ast.Unparen(formula).(type) {
	case *ast.Ident:
		return p.compileAtom(node.Name, statesByLabel)
	case *ast.UnaryExpr:
		if operand, err := p.compileFormula(node.X, statesByLabel); node.Op == token.NOT {
			return func(state int32) bool { return !operand(state) }, err
		}
	case *ast.BinaryExpr:
		leftPredicate, leftErr := p.compileFormula(node.X, statesByLabel)
		rightPredicate, rightErr := p.compileFormula(node.Y, statesByLabel)
		switch node.Op {
		case token.AND:
			return func(state int32) bool { return leftPredicate(state) && rightPredicate(state) }, cmp.Or(leftErr, rightErr)
		case token.OR:
			return func(state int32) bool { return leftPredicate(state) || rightPredicate(state) }, cmp.Or(leftErr, rightErr)
		}
		if leftErr != nil { // for x>1, the error names the variable
			return nil, leftErr
		}
	}
	return nil, fmt.Errorf("the property has an operator that is not supported; %s", propertyHelpText)
}

// compileAtom converts identifier, which is a Boolean constant or denotes a label, to a predicate.
func (p *property) compileAtom(identifier string, statesByLabel map[string]map[int32]bool) (statePredicate, error) {
	if identifier == "true" || identifier == "false" {
		return func(int32) bool { return identifier == "true" }, nil
	}
	indexText, isLabel := strings.CutPrefix(identifier, labelPrefix)
	index, err := strconv.Atoi(indexText)
	if !isLabel || err != nil || index >= len(p.labelNames) {
		return nil, fmt.Errorf("%q in the property is not a label in double quotes; %s", identifier, propertyHelpText)
	}
	states, isDeclared := statesByLabel[p.labelNames[index]]
	if !isDeclared {
		const maxListedLabelCount = 20
		names := slices.Sorted(maps.Keys(statesByLabel))
		return nil, fmt.Errorf("the model has no label %q; its labels are %q", p.labelNames[index], names[:min(len(names), maxListedLabelCount)])
	}
	return func(state int32) bool { return states[state] }, nil
}

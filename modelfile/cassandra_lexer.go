package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// A cassandraLexer tokenizes Cassandra's POMDP format, in which a line break is ordinary white space.
// A copy of a lexer advances independently, which implements lookahead.
type cassandraLexer struct {
	input      []byte // the unread text
	lineNumber int    // of the most recently read token
	parser     *numberParser
}

// readToken returns the next word or colon, or "" at the end of the input.
func (l *cassandraLexer) readToken() string {
	lineNumber := l.lineNumber
	for len(l.input) > 0 && (l.input[0] <= ' ' || l.input[0] == '#') {
		skipLength := 1
		switch l.input[0] {
		case '\n':
			lineNumber++
		case '#':
			comment, _, _ := bytes.Cut(l.input, []byte("\n"))
			skipLength = len(comment)
		}
		l.input = l.input[skipLength:]
	}
	if len(l.input) == 0 {
		return ""
	}
	tokenLength := 1
	for l.input[0] != ':' && tokenLength < len(l.input) && l.input[tokenLength] > ' ' && l.input[tokenLength] != ':' && l.input[tokenLength] != '#' {
		tokenLength++
	}
	token := string(l.input[:tokenLength])
	l.input = l.input[tokenLength:]
	l.lineNumber = lineNumber
	return token
}

// acceptToken consumes the next token if it equals expectedToken, ignoring case, and reports whether the token was consumed.
func (l *cassandraLexer) acceptToken(expectedToken string) bool {
	lookahead := *l
	if !strings.EqualFold(lookahead.readToken(), expectedToken) {
		return false
	}
	*l = lookahead
	return true
}

// readArguments returns the tokens before the keyword of the next entry.
func (l *cassandraLexer) readArguments() (arguments []string) {
	for {
		lookahead := *l
		token := lookahead.readToken()
		if token == "" || lookahead.acceptToken(":") || strings.EqualFold(token, "start") && (lookahead.acceptToken("include") || lookahead.acceptToken("exclude")) {
			return arguments
		}
		arguments = append(arguments, token)
		*l = lookahead
	}
}

func (l *cassandraLexer) readNumber() (number, error) {
	token := l.readToken()
	if token == "-" || token == "+" {
		token += l.readToken()
	}
	if token == "" {
		return number{}, errors.New("expected a number, found the end of the file")
	}
	value, err := l.parser.parseExact(token, true)
	if err != nil || strings.Contains(token, ",") {
		return number{}, fmt.Errorf("expected a number, found %q", token)
	}
	return value, nil
}

func (l *cassandraLexer) readProbability() (number, error) {
	probability, err := l.readNumber()
	if probability.Float < 0 {
		err = fmt.Errorf("%v is not a probability", probability.Float)
	}
	return probability, err
}

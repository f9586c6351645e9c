package modelfile

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mdpconform/mdpconform/internal/base/option"
	"github.com/mdpconform/mdpconform/internal/base/textfile"
	"github.com/mdpconform/mdpconform/internal/base/xslices"
)

// An explicitFile holds the section kind and the reward structure that the path of a file implies.
type explicitFile struct {
	path string
	stem string // equal for the state rewards and the transition rewards of one structure
	kind sectionKind
	name string // from model.NAME.state.rew, unless a header in the file overrides the name

	isDiscovered bool // found in the directory of the transition file, and not listed in Options.Rewards
	position     int  // if isDiscovered, the n of modeln.srew, or 0 if the file is identified by name
}

var rewardExtensionPattern = regexp.MustCompile(`(?i)\.(?:[st]rew|(state|trans)\.rew)$`)

// parseRewardPath splits path into stem and extension. isStorm is true for .state.rew and .trans.rew.
func parseRewardPath(path string) (file explicitFile, isStorm, isValid bool) {
	uncompressedPath := textfile.TrimCompressionSuffix(path)
	match := rewardExtensionPattern.FindStringSubmatch(uncompressedPath)
	if match == nil {
		return file, false, false
	}
	file = explicitFile{path: path, stem: strings.TrimSuffix(uncompressedPath, match[0]), kind: transitionRewardSection}
	if strings.EqualFold(match[0][:2], ".s") {
		file.kind = stateRewardSection
	}
	return file, match[1] != "", true
}

// parseCombinedExplicitModel parses a .pexp file, which has all sections.
func parseCombinedExplicitModel(text []byte, opts Options) (*parsedModel, error) {
	p := newExplicitParser()
	if err := p.parseSections(text, explicitFile{path: "this file", kind: transitionSection}); err != nil {
		return nil, err
	}
	if err := p.groupRewardSections(); err != nil {
		return nil, err
	}
	return p.buildModel(opts)
}

// readExplicitFiles reads the transition file at path, and its companion label and reward files.
func readExplicitFiles(path string, opts Options) (*parsedModel, error) {
	p := newExplicitParser()
	if err := p.readFile(explicitFile{path: path, kind: transitionSection}); err != nil {
		return nil, err
	}
	var companionPaths []string
	labelPath, rewardFiles := findCompanionFiles(path)
	if labelPath = cmp.Or(opts.Labels, labelPath); labelPath != "" {
		if err := p.readFile(explicitFile{path: labelPath, kind: labelSection}); err != nil {
			return nil, prefixErrorPath(labelPath, err)
		}
		companionPaths = append(companionPaths, labelPath)
	}
	rewardFiles, err := p.readRewardFiles(rewardFiles, opts)
	if err != nil {
		return nil, err
	}
	m, err := p.buildModel(opts)
	if err != nil {
		return nil, err
	}
	m.companionPaths = append(companionPaths, xslices.Map(rewardFiles, func(f explicitFile) string { return f.path })...)
	m.usesCompanionFiles = true
	return m, nil
}

func (p *explicitParser) readFile(file explicitFile) error {
	text, err := textfile.ReadFile(file.path)
	if err != nil {
		return err
	}
	return p.parseSections(text, file)
}

// readRewardFiles reads opts.Rewards or, if that list is empty, discoveredFiles. It returns the reward files of the model.
func (p *explicitParser) readRewardFiles(discoveredFiles []explicitFile, opts Options) (files []explicitFile, err error) {
	needsRewards := !strings.HasPrefix(strings.TrimSpace(opts.Property), "P")
	switch {
	case len(opts.Rewards) > 0:
		files, err = parseListedRewardPaths(opts.Rewards)
		if !needsRewards {
			p.notes = append(p.notes, "The listed reward files are not used, because a probability property does not depend on rewards.")
		}
	case !needsRewards:
		return discoveredFiles, nil
	case len(discoveredFiles) > 0:
		files, err = discoveredFiles, checkRewardFileNumbering(discoveredFiles)
		names := xslices.Map(files, func(f explicitFile) string { return filepath.Base(f.path) })
		p.notes = append(p.notes, fmt.Sprintf("The rewards are from %s.", strings.Join(names, ", ")))
	}
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := p.readFile(file); err != nil {
			return nil, prefixErrorPath(file.path, err)
		}
	}
	return files, p.groupRewardSections()
}

// parseListedRewardPaths pairs files by stem. Exactly two files of different kinds form a pair regardless of their stems.
func parseListedRewardPaths(paths []string) (files []explicitFile, err error) {
	for i, path := range paths {
		file, isStorm, isValid := parseRewardPath(filepath.Clean(path))
		if !isValid {
			return nil, option.Errorf("%v: the name of %s must end in .srew, .trew, .state.rew or .trans.rew", rewardsOption, path)
		}
		if slices.Contains(paths[:i], path) {
			return nil, option.Errorf("%v lists %s twice", rewardsOption, path)
		}
		if isStorm {
			file.name = strings.TrimPrefix(filepath.Ext(file.stem), ".")
		}
		files = append(files, file)
	}
	if len(files) == 2 && files[0].kind != files[1].kind {
		files[1].stem = files[0].stem
	}
	return files, nil
}

// checkRewardFileNumbering returns an error if files has both model.srew and model1.srew. PRISM numbers either all files of an export or none.
func checkRewardFileNumbering(files []explicitFile) error {
	unnumberedIndex := slices.IndexFunc(files, func(f explicitFile) bool { return f.stem == "" })
	numberedIndex := slices.IndexFunc(files, func(f explicitFile) bool { return isAllDigits(f.stem) && f.stem != "" })
	if unnumberedIndex < 0 || numberedIndex < 0 {
		return nil
	}
	return option.Errorf("%s and %s are from different exports; delete the stale files, or list the current files with %v", files[unnumberedIndex].path, files[numberedIndex].path, rewardsOption)
}

// findCompanionFiles returns the label file and the reward files that are named after the transition file at path.
// A file that also matches a transition file with a longer name belongs to that model.
func findCompanionFiles(path string) (labelPath string, rewardFiles []explicitFile) {
	paths := listDirectory(path)
	modelName := textfile.TrimCompressionSuffix(filepath.Base(path))
	modelStem := strings.TrimSuffix(modelName, filepath.Ext(modelName))
	var longerStems []string
	for name := range paths {
		extension := filepath.Ext(name)
		stem := strings.TrimSuffix(name, extension)
		if strings.EqualFold(extension, ".tra") && stem != modelStem && strings.HasPrefix(stem, modelStem) {
			longerStems = append(longerStems, stem)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if extension, hasStem := strings.CutPrefix(name, modelStem); hasStem && strings.EqualFold(extension, ".lab") {
			labelPath = paths[name]
		}
		matchesStem := func(stem string) bool {
			_, isMatch := matchRewardFile(name, stem)
			return isMatch
		}
		if file, isMatch := matchRewardFile(name, modelStem); isMatch && !slices.ContainsFunc(longerStems, matchesStem) {
			file.path = paths[name]
			rewardFiles = append(rewardFiles, file)
		}
	}
	slices.SortStableFunc(rewardFiles, func(x, y explicitFile) int { return cmp.Compare(x.position, y.position) })
	return labelPath, rewardFiles
}

// matchRewardFile matches modelStem[N].srew and modelStem[.NAME].state.rew, and likewise for transition rewards.
// The stem of the result is the part in brackets.
func matchRewardFile(fileName, modelStem string) (file explicitFile, isMatch bool) {
	file, isStorm, isValid := parseRewardPath(fileName)
	suffix, hasStem := strings.CutPrefix(file.stem, modelStem)
	file.stem = suffix
	file.isDiscovered = true
	switch {
	case !isValid || !hasStem:
		return file, false
	case suffix == "":
		file.position = 1
		return file, true
	case isStorm:
		file.name = strings.TrimPrefix(suffix, ".")
		return file, filepath.Ext(suffix) == suffix
	}
	file.position, _ = strconv.Atoi(suffix) // the comparison below rejects a non-number
	return file, file.position > 0 && strconv.Itoa(file.position) == suffix
}

// listDirectory maps the uncompressed name of each file in the directory of path to the file's path. Among duplicates it prefers
// the compression of path, because an export uses one compression for all its files, and then no compression.
func listDirectory(path string) map[string]string {
	directory := filepath.Dir(path)
	compression := strings.TrimPrefix(path, textfile.TrimCompressionSuffix(path))
	entries, _ := os.ReadDir(directory) // on an error, the property later reports the missing label or rewards
	paths := map[string]string{}
	for _, entry := range entries {
		if name := textfile.TrimCompressionSuffix(entry.Name()); paths[name] == "" || entry.Name() == name+compression {
			paths[name] = filepath.Join(directory, entry.Name())
		}
	}
	return paths
}

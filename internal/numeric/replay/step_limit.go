package replay

// MinStepLimit is the smallest number of steps after which a learner may end an episode by itself.
const MinStepLimit = 8

// isStepLimitPossible reports whether the length of the current episode may be the step limit of the learner.
func (r *Replay) isStepLimitPossible() bool {
	return len(r.GetRecordedEpisode()) >= max(MinStepLimit, r.maxEpisodeLength)
}

// isEndedByStepLimit reports whether the learner ended the current episode at its own step limit. It branches if
// the script ends the episode at a possible limit, since the learner may test its limit before or after the flags.
func (r *Replay) isEndedByStepLimit() bool {
	if len(r.GetRecordedEpisode()) < len(r.Script.Episodes[len(r.Episodes)-1].Steps) {
		return true
	}
	return r.isStepLimitPossible() && r.chooseVariant("step limit overrides the flags", 2) == 1
}

package models

import (
	"slices"

	"github.com/mdpconform/mdpconform/mdp"
)

// directionOffsets holds the row and column offsets of the moves east, south, west and north.
var directionOffsets = [4][2]int{{0, 1}, {1, 0}, {0, -1}, {-1, 0}}

// buildSlipperyModel returns a model in which a move has the intended direction with probability
// 0.8 and each perpendicular direction with probability 0.1. Each step costs 1 until the absorbing
// goalState. applyMove returns the successor of s for a move.
func buildSlipperyModel(gamma float64, stateCount, goalState int, applyMove func(s int, move [2]int) int) *mdp.Model {
	return buildModel(gamma, stateCount, 4, func(s, a int, row *transitionRow) float64 {
		if s == goalState {
			row.addTransition(s, 1)
			return 0
		}
		row.addTransition(applyMove(s, directionOffsets[a]), 0.8)
		row.addTransition(applyMove(s, directionOffsets[(a+1)%4]), 0.1)
		row.addTransition(applyMove(s, directionOffsets[(a+3)%4]), 0.1)
		return -1
	})
}

// buildGrid returns a sideLength × sideLength slippery grid whose goal is the last state.
func buildGrid(sideLength int, gamma float64) *mdp.Model {
	return buildSlipperyModel(gamma, sideLength*sideLength, sideLength*sideLength-1, func(s int, move [2]int) int {
		return clampIndex(s/sideLength+move[0], sideLength)*sideLength + clampIndex(s%sideLength+move[1], sideLength)
	})
}

// buildMaze returns a slippery maze of sideLength × sideLength rooms. The passages are a random depth-first spanning
// tree plus edges to already visited rooms, each added with probability 1/200.
func buildMaze(sideLength int) *mdp.Model {
	rng, width := newSeededRand(), 2*sideLength+1
	isPassable := map[int]bool{width + 1: true}
	for stack := []int{width + 1}; len(stack) > 0; {
		room := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, direction := range rng.Perm(4) {
			rowIndex, columnIndex := room/width+2*directionOffsets[direction][0], room%width+2*directionOffsets[direction][1]
			if nextIndex := rowIndex*width + columnIndex; rowIndex > 0 && rowIndex < width && columnIndex > 0 && columnIndex < width && (!isPassable[nextIndex] || rng.IntN(200) == 0) {
				isPassable[nextIndex] = true
				isPassable[(room+nextIndex)/2] = true
				stack = append(stack, room, nextIndex)
				break
			}
		}
	}
	var cells []int
	stateIndex := map[int]int{}
	for cell := range width * width {
		if isPassable[cell] {
			stateIndex[cell] = len(cells)
			cells = append(cells, cell)
		}
	}
	return buildSlipperyModel(0.999, len(cells), len(cells)-1, func(s int, move [2]int) int {
		if nextIndex, ok := stateIndex[cells[s]+move[0]*width+move[1]]; ok {
			return nextIndex
		}
		return s
	})
}

// buildTorus returns a sideLength × sideLength torus without a goal state. Up to sideLength random cells have a positive
// reward, and every third row has an eastward drift.
func buildTorus(sideLength int) *mdp.Model {
	rng, rewards := newSeededRand(), make([]float64, sideLength*sideLength)
	for range sideLength {
		rewards[rng.IntN(sideLength*sideLength)] = rng.Float64()
	}
	return buildModel(0.99, sideLength*sideLength, 4, func(s, a int, row *transitionRow) float64 {
		columnDrift := 1 - min(s/sideLength%3, 1)
		for direction, move := range directionOffsets {
			p := 0.1
			if direction == a {
				p = 0.7
			}
			row.addTransition((s/sideLength+move[0]+sideLength)%sideLength*sideLength+(s%sideLength+move[1]+columnDrift+sideLength)%sideLength, p)
		}
		return rewards[s] - 0.01
	})
}

// buildFrozenLake returns a sideLength × sideLength FrozenLake model. A move has the intended or either
// perpendicular direction with equal probability, each cell is a hole with probability 1/20, and
// entering the last state has reward 1.
func buildFrozenLake(sideLength int) *mdp.Model {
	rng, isAbsorbing := newSeededRand(), make([]bool, sideLength*sideLength)
	for s := range isAbsorbing {
		isAbsorbing[s] = rng.IntN(20) == 0 || s == sideLength*sideLength-1
	}
	return buildModel(0.99, sideLength*sideLength, 4, func(s, a int, row *transitionRow) (reward float64) {
		if isAbsorbing[s] {
			row.addTransition(s, 1)
			return 0
		}
		for rotation := 3; rotation <= 5; rotation++ {
			move := directionOffsets[(a+rotation)%4]
			nextIndex := clampIndex(s/sideLength+move[0], sideLength)*sideLength + clampIndex(s%sideLength+move[1], sideLength)
			row.addTransition(nextIndex, 1)
			if nextIndex == sideLength*sideLength-1 {
				reward += 1.0 / 3
			}
		}
		return reward
	})
}

// buildDelivery returns a deterministic sideLength × sideLength grid on which a vehicle carries a parcel from one of
// four depots to another, after which a new job is drawn uniformly.
func buildDelivery(sideLength int) *mdp.Model {
	const jobCount = 17 // job 4i+j: the parcel is at depot i with destination j, or on board if i = j; job 16 is idle
	depots := []int{0, sideLength - 1, sideLength * (sideLength - 1), sideLength*sideLength - sideLength/2}
	return buildModel(0.99, sideLength*sideLength*jobCount, 5, func(s, a int, row *transitionRow) float64 {
		cell, job := s/jobCount, s%jobCount
		depotIndex := slices.Index(depots, cell)
		switch {
		case job == jobCount-1:
			for nextIndex := range jobCount - 1 {
				row.addTransition(cell*jobCount+nextIndex, 1)
			}
		case a < 4:
			row.addTransition((clampIndex(cell/sideLength+directionOffsets[a][0], sideLength)*sideLength+clampIndex(cell%sideLength+directionOffsets[a][1], sideLength))*jobCount+job, 1)
		case job/4 == job%4 && depotIndex == job%4:
			row.addTransition(cell*jobCount+jobCount-1, 1)
			return 200
		case depotIndex == job/4:
			row.addTransition(cell*jobCount+job%4*5, 1)
		default:
			row.addTransition(s, 1)
		}
		return -1
	})
}

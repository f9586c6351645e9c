package kernel

import (
	"math"
	"math/bits"

	"github.com/mdpconform/mdpconform/internal/numeric/hugepage"
	"github.com/mdpconform/mdpconform/internal/numeric/parallel"
)

const (
	// SliceHeight is the number of consecutive rows that a sweep processes together.
	SliceHeight = 8

	// WideBlockWidth is the number of consecutive columns in a block of a matrix with wide blocks.
	WideBlockWidth = 4

	// minProb is added to each probability, so that products are not subnormal, which is slow on many CPUs.
	minProb = 1e-20
)

// A slice locates SliceHeight rows. They are stored interleaved, in steps that hold one block of each row.
type slice struct {
	offset    int32 // index of the first step
	stepCount int32 // maximum number of blocks in a row
}

// A SlicedMatrix is a square float32 matrix in sliced ELLPACK format. A row is a sequence of blocks, each of
// which has a first column and the values of blockWidth consecutive columns. The last row is repeated to
// fill the last slice. The diagonal is stored separately.
//
// LoadRows stores only valid columns, so sweeps need no bounds check per entry.
type SlicedMatrix struct {
	rowCount   int
	blockWidth int // 1 or WideBlockWidth
	slices     []slice
	columns    []int32   // first column of each block
	values     []float32 // blockWidth values for each block

	pivots        []float32 // 1 − the diagonal entry of each row, or 1 if that is not positive
	sourceRows    []int32   // 1 + the index of the source of each row, or 0 before it is loaded
	blockCounts   []int32   // number of blocks in each row; an upper bound until the row is written
	capacities    []int32   // number of steps allocated to each slice
	staleRows     []uint8   // bit mask of the rows of each slice that must be written
	usedStepCount int       // number of steps allocated to all slices
}

// NewSlicedMatrix returns a zero matrix with rowCount rows. Wide blocks are faster if most entries of a row are in
// runs of consecutive columns.
func NewSlicedMatrix(rowCount int, hasWideBlocks bool) *SlicedMatrix {
	sliceCount := (rowCount + SliceHeight - 1) / SliceHeight
	m := &SlicedMatrix{
		rowCount:    rowCount,
		blockWidth:  1,
		slices:      make([]slice, sliceCount),
		pivots:      hugepage.MakeSlice[float32](sliceCount * SliceHeight),
		sourceRows:  hugepage.MakeSlice[int32](sliceCount * SliceHeight),
		blockCounts: hugepage.MakeSlice[int32](sliceCount * SliceHeight),
		capacities:  make([]int32, sliceCount),
		staleRows:   make([]uint8, sliceCount),
	}
	if hasWideBlocks {
		m.blockWidth = WideBlockWidth
	}
	return m
}

// PaddedSize returns the length of the vectors of m, which is its row count rounded up to a multiple of SliceHeight.
func (m *SlicedMatrix) PaddedSize() int { return len(m.slices) * SliceHeight }

// A Source is a matrix in compressed sparse row format, with ActionCount candidate rows for each row of a SlicedMatrix.
type Source struct {
	Entries
	RowStart    []int32
	ActionCount int
	Factor      float64 // multiplies every entry
}

// CountWideBlocks returns the number of wide blocks that the row with the entries in [from, to) occupies.
func (e *Entries) CountWideBlocks(from, to int32) (blockCount int32) {
	next := e.Next[from:to]
	if e.IsSorted && from < to && next[len(next)-1]-next[0] == to-from-1 {
		return (to - from + WideBlockWidth - 1) / WideBlockWidth
	}
	for i := 0; i < len(next); blockCount++ {
		firstColumn := next[i]
		if e.IsSorted && i+WideBlockWidth <= len(next) && next[i+WideBlockWidth-1]-firstColumn < WideBlockWidth {
			i += WideBlockWidth
			continue
		}
		for i++; i < len(next) && uint32(next[i]-firstColumn) < WideBlockWidth; {
			i++
		}
	}
	return blockCount
}

// LoadRows sets each row s of m to row s·ActionCount + policy[s] of source, which must be the same in every call.
// It writes only the rows that changed. It returns the number of blocks that a sweep reads, including padding.
// If that exceeds maxBlockCount, it releases the storage of m and returns false.
func (m *SlicedMatrix) LoadRows(source *Source, policy []int32, maxBlockCount int) (blockCount int, ok bool) {
	type loadCounts struct{ stepCount, newStepCount, staleBlockCount int }
	var total loadCounts
	for _, chunk := range parallel.MapChunks(len(m.slices), 4*m.rowCount, func(from, to int) (counts loadCounts) {
		for i := from; i < to; i++ {
			counts.staleBlockCount += m.markStaleRows(i, source, policy)
			stepCount := m.slices[i].stepCount
			counts.stepCount += int(stepCount)
			if stepCount > m.capacities[i] {
				counts.newStepCount += int(stepCount)
			}
		}
		return counts
	}) {
		total = loadCounts{total.stepCount + chunk.stepCount, total.newStepCount + chunk.newStepCount, total.staleBlockCount + chunk.staleBlockCount}
	}
	if SliceHeight*total.stepCount > min(maxBlockCount, math.MaxInt32) {
		*m = SlicedMatrix{}
		return 0, false
	}
	if total.newStepCount > 0 {
		total.staleBlockCount += SliceHeight * m.allocateSlices(total.stepCount, total.newStepCount)
	}
	for _, stepCount := range parallel.MapChunks(len(m.slices), 4*m.blockWidth*total.staleBlockCount, func(from, to int) (stepCount int) {
		for i := from; i < to; i++ {
			if m.staleRows[i] != 0 {
				m.writeSlice(i, source)
				m.updateStepCount(i)
			}
			stepCount += int(m.slices[i].stepCount)
		}
		return stepCount
	}) {
		blockCount += SliceHeight * stepCount
	}
	return blockCount, true
}

// InvalidateRows lets the next call of LoadRows have a different source.
func (m *SlicedMatrix) InvalidateRows() { clear(m.sourceRows) }

// markStaleRows records the source rows that policy selects for slice sliceIndex, and updates its step count.
// It returns the number of blocks in the rows that changed, including padding.
func (m *SlicedMatrix) markStaleRows(sliceIndex int, source *Source, policy []int32) (staleBlockCount int) {
	firstRow := sliceIndex * SliceHeight
	sourceRows, blockCounts := (*[SliceHeight]int32)(m.sourceRows[firstRow:]), (*[SliceHeight]int32)(m.blockCounts[firstRow:])
	staleRows, rowStart, actionCount := uint8(0), source.RowStart, int32(source.ActionCount)
	policy = policy[firstRow:min(firstRow+SliceHeight, m.rowCount)]
	sourceRow, firstCandidate := int32(0), int32(firstRow)*actionCount
	for lane := range uint(SliceHeight) {
		if lane < uint(len(policy)) {
			sourceRow = firstCandidate + policy[lane]
			firstCandidate += actionCount
		}
		if sourceRows[lane] != sourceRow+1 {
			sourceRows[lane] = sourceRow + 1
			staleRows |= 1 << lane
			blockCounts[lane] = rowStart[sourceRow+1] - rowStart[sourceRow]
		}
	}
	if m.staleRows[sliceIndex] = staleRows; staleRows == 0 {
		return 0
	}
	for lanes := staleRows; m.blockWidth > 1 && lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros8(lanes)
		blockCounts[lane] = source.CountWideBlocks(rowStart[sourceRows[lane]-1], rowStart[sourceRows[lane]])
	}
	m.updateStepCount(sliceIndex)
	return bits.OnesCount8(staleRows) * int(m.slices[sliceIndex].stepCount)
}

// updateStepCount sets the step count of slice sliceIndex to the maximum block count of its rows.
func (m *SlicedMatrix) updateStepCount(sliceIndex int) {
	c := (*[SliceHeight]int32)(m.blockCounts[sliceIndex*SliceHeight:])
	m.slices[sliceIndex].stepCount = max(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7])
}

// allocateSlices moves each slice that exceeds its capacity to unused storage. These slices have newStepCount
// steps, and all slices have stepCount steps. If the storage is exhausted, it moves every slice. It returns the
// number of moved steps.
func (m *SlicedMatrix) allocateSlices(stepCount, newStepCount int) (movedStepCount int) {
	if SliceHeight*(m.usedStepCount+newStepCount) > len(m.columns) {
		clear(m.capacities)
		m.usedStepCount = 0
		if blockCount := SliceHeight * stepCount; blockCount > len(m.columns) {
			m.columns = hugepage.MakeSlice[int32](blockCount + blockCount/4)
			m.values = hugepage.MakeSlice[float32](m.blockWidth * len(m.columns))
		}
	}
	for i := range m.slices {
		if s := &m.slices[i]; s.stepCount > m.capacities[i] {
			s.offset = int32(m.usedStepCount)
			m.capacities[i] = s.stepCount
			m.staleRows[i] = math.MaxUint8
			m.usedStepCount += int(s.stepCount)
			movedStepCount += int(s.stepCount)
		}
	}
	return movedStepCount
}

// writeSlice copies the stale rows of slice sliceIndex from source, and pads them with zeros to its capacity.
func (m *SlicedMatrix) writeSlice(sliceIndex int, source *Source) {
	firstBlock, blockCount := SliceHeight*int(m.slices[sliceIndex].offset), SliceHeight*int(m.capacities[sliceIndex])
	columns, values := m.columns[firstBlock:][:blockCount], m.values[firstBlock*m.blockWidth:][:blockCount*m.blockWidth]
	for lane := range SliceHeight {
		if m.staleRows[sliceIndex]&(1<<lane) == 0 {
			continue
		}
		paddedRow := sliceIndex*SliceHeight + lane
		row, sourceRow := int32(min(paddedRow, m.rowCount-1)), m.sourceRows[paddedRow]-1
		from, to := source.RowStart[sourceRow], source.RowStart[sourceRow+1]
		var diagonal float64
		if m.blockWidth == 1 {
			m.blockCounts[paddedRow], diagonal = writeNarrowRow(columns, values, lane, source.Next[from:to], source.Prob[from:to], source.Factor, row, uint32(m.rowCount))
		} else {
			m.blockCounts[paddedRow], diagonal = writeWideRow(columns, values, lane, source.Next[from:to], source.Prob[from:to], source.Factor, row, uint32(m.PaddedSize()))
		}
		if diagonal >= 1 { // a wide row rounds its diagonal entry to float32
			diagonal = source.Factor
		}
		m.pivots[paddedRow] = 1
		if diagonal < 1 {
			m.pivots[paddedRow] = float32(1 - diagonal)
		}
	}
}

// writeNarrowRow writes the entries next and factor·prob to lane of the slice with columns and values.
// It omits the entries in diagonalColumn, and returns their sum. Every column must be less than columnCount.
func writeNarrowRow(columns []int32, values []float32, lane int, next []int32, prob []float64, factor float64, diagonalColumn int32, columnCount uint32) (blockCount int32, diagonal float64) {
	values, prob = values[:len(columns)], prob[:len(next)]
	block := uint(lane)
	for i, column := range next {
		requireInRange(uint32(column) < columnCount)
		value := float64(factor * prob[i])
		if column == diagonalColumn {
			diagonal += value
			continue
		}
		columns[block], values[block] = column, narrowValue(value)
		block += SliceHeight
	}
	blockCount = int32(block / SliceHeight)
	for ; block < uint(len(columns)); block += SliceHeight {
		columns[block], values[block] = 0, 0
	}
	return blockCount, diagonal
}

// writeWideRow is writeNarrowRow for wide blocks.
func writeWideRow(columns []int32, values []float32, lane int, next []int32, prob []float64, factor float64, diagonalColumn int32, columnCount uint32) (blockCount int32, diagonal float64) {
	prob = prob[:len(next)]
	block := getWideBlockIndex(lane)
	for i := 0; i < len(next); block += SliceHeight {
		requireInRange(uint32(next[i]) < columnCount)
		firstColumn := min(next[i], int32(columnCount)-WideBlockWidth)
		columns[block] = firstColumn
		blockValues := (*[WideBlockWidth]float32)(values[WideBlockWidth*block:])
		*blockValues = [WideBlockWidth]float32{}
		if n := next[i:]; len(n) >= WideBlockWidth && n[0] == firstColumn && n[1] == firstColumn+1 && n[2] == firstColumn+2 && n[3] == firstColumn+3 {
			p := (*[WideBlockWidth]float64)(prob[i:])
			blockValues[0], blockValues[1] = narrowValue(factor*p[0]), narrowValue(factor*p[1])
			blockValues[2], blockValues[3] = narrowValue(factor*p[2]), narrowValue(factor*p[3])
			i += WideBlockWidth
		}
		for ; i < len(next) && uint32(next[i]-firstColumn) < WideBlockWidth; i++ {
			blockValues[(next[i]-firstColumn)&(WideBlockWidth-1)] += narrowValue(factor * prob[i])
		}
		if offset := uint32(diagonalColumn - firstColumn); offset < WideBlockWidth {
			diagonal += float64(blockValues[offset])
			blockValues[offset] = 0
		}
	}
	blockCount = int32(block / SliceHeight)
	for ; block < len(columns); block += SliceHeight {
		columns[block] = 0
		*(*[WideBlockWidth]float32)(values[WideBlockWidth*block:]) = [WideBlockWidth]float32{}
	}
	return blockCount, diagonal
}

// narrowValue returns the float32 that is stored for the entry value. The inner conversion prevents a fused multiply-add.
func narrowValue(value float64) float32 { return float32(float64(value) + minProb) }

// getWideBlockIndex returns the index of the block of lane within a step. Lanes i and i + 4 are adjacent,
// since they share a register.
func getWideBlockIndex(lane int) int { return lane%4*2 + lane/4 }

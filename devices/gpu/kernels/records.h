// What the host and the kernels must agree on, in the C that C++, OpenCL C and CUDA all take.
// Nothing here depends on the card, and so neither does the order of any sum.

enum {
  block_threads = 256,
  rows_per_thread = 4,  // block_threads apart, so that a warp's loads lie together
  block_rows = block_threads * rows_per_thread,
  group_terms = 4,
  // Odd, so that the threads of a warp walk through different banks of local memory.
  steps_per_thread = 7,
  block_steps = block_threads * steps_per_thread,
  block_sums = 3
};

/// What is done with a row of y = A x once it is whole, while it is still in a register.
enum {
  finish_nothing,
  finish_dots,  // sums a.y and y.y
  finish_cg,    // sums a.y, y.F b and y.F y
  finish_leap   // y = a + F (a - b) - G y; sums y.y
};

/// A few diagonals of one tile, whose loads are all in flight at once.
struct TermGroup {
  double constants[group_terms];
  long sources[group_terms];  // or where the value of the tile's first row is
  int offsets[group_terms];
  /// Thread t's mask is number masks * block_threads + t. Its bit term * rows_per_thread + k says
  /// whether the thread's row k has an entry in that term.
  long masks;
};

/// block_rows rows of the diagonal storage.
struct DiagonalTile {
  int first_group;
  int first_streamed;  // the groups before it hold constants
  int last_group;
  int remainder;  // where its rows' starts in the remainder are; -1 if it has no entries there
};

/// Where a block starts on the merge path.
struct PathPoint {
  int row;
  int entry;
};

/// A row that blocks first_block to last_block, inclusive, each have a part of.
struct SplitRow {
  int row;
  int first_block;
  int last_block;
};

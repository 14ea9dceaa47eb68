#pragma once

#include <string_view>

// The cores' programs, one kernel each. Algorithm numbers are those of Shi's thesis.
//
// An entry travels as two words: its column plus 4, then its value. The four spare first words are
// below every core's boundary, so one comparison sends tags and foreign entries on alike.
// Tag 0 ends a row, and tag 1 announces a product.

namespace diasolve::asap3::listings {

inline constexpr std::string_view deal = R"(
; Deals the entries on in0 out to four sorters in turn.
next:   mov     out0, in0
        mov     out0, in0
        mov     out1, in0
        mov     out1, in0
        mov     out2, in0
        mov     out2, in0
        mov     out3, in0
        mov     out3, in0
        br      next
)";

inline constexpr std::string_view count_for_two = R"(
; Algorithm 6: halves each row's length. An odd entry goes to the lane whose turn it is.
        .word   half, odd
first:  shr     half, peek0, 1
        and     odd, in0, 1
        add     out0, half, odd
        mov     out1, half
        cmp     odd, 0
        beq.likely first
second: shr     half, peek0, 1
        and     odd, in0, 1
        add     out1, half, odd
        mov     out0, half
        cmp     odd, 0
        beq.likely second
        br      first
)";

inline constexpr std::string_view count_for_four = R"(
; Equations 3.1 to 3.3: a quarter of each row's length for every lane, and one more for `extra`
; lanes from `turn` on.
        .word   quarter, extra, turn, place, count
row:    shr     quarter, peek0, 2
        and     extra, in0, 3
        sub     place, 0, turn
        and     place, place, 3
        mov     count, quarter
        cmp     place, extra
        bhs.likely lane0
        add     count, count, 1
lane0:  mov     out0, count
        sub     place, 1, turn
        and     place, place, 3
        mov     count, quarter
        cmp     place, extra
        bhs.likely lane1
        add     count, count, 1
lane1:  mov     out1, count
        sub     place, 2, turn
        and     place, place, 3
        mov     count, quarter
        cmp     place, extra
        bhs.likely lane2
        add     count, count, 1
lane2:  mov     out2, count
        sub     place, 3, turn
        and     place, place, 3
        mov     count, quarter
        cmp     place, extra
        bhs.likely lane3
        add     count, count, 1
lane3:  mov     out3, count
        add     turn, turn, extra
        br      row
)";

inline constexpr std::string_view count_padded = R"(
; Every row's length is a multiple of four.
row:    shr     out0, peek0, 2
        shr     out1, peek0, 2
        shr     out2, peek0, 2
        shr     out3, in0, 2
        br      row
)";

inline constexpr std::string_view count_by_table = R"(
; The table has four words, each lane's extra entry, for each turn and remainder.
        .word   quarter, extra, turn, line
row:    shr     quarter, peek0, 2
        and     extra, in0, 3
        shl     line, turn, 2
        add     line, line, extra
        shl     line, line, 2
        point   ag0, line
        add     out0, quarter, [ag0+]
        add     out1, quarter, [ag0+]
        add     out2, quarter, [ag0+]
        add     out3, quarter, [ag0+]
        add     turn, turn, extra
        and     turn, turn, 3
        br      row
)";

inline constexpr std::string_view sort_counted = R"(
; Algorithm 9: takes as many entries from in0 as in1 says, and then ends the row on its outputs.
; With `by_bit`, entries that have bit `key` set leave by out1. Otherwise all leave by out0.
        .word   left
row:    mov     left, in1
        beq     done
next:
.if by_bit
        test    peek0, key
        beq     low
        mov     out1, in0
        mov     out1, in0
        sub     left, left, 1
        bne.likely next
        br      done
.endif
low:    mov     out0, in0
        mov     out0, in0
        sub     left, left, 1
        bne.likely next
done:   mov     out0, 0
        mov     out0, 0
.if by_bit
        mov     out1, 0
        mov     out1, 0
.endif
        br      row
)";

inline constexpr std::string_view sort_merging = R"(
; Takes a row from in0 and, if it `merges`, the rest of that row from in1. If it `splits`, entries
; leave by out1 when they have bit `key` set or, without `by_bit`, when they reach boundary `key`.
first:  cmp     peek0, 0
        beq     ended
.if splits
  .if by_bit
        test    peek0, key
        beq     low0
  .else
        cmp     peek0, key
        blo     low0
  .endif
        mov     out1, in0
        mov     out1, in0
        br      first
.endif
low0:   mov     out0, in0
        mov     out0, in0
        br      first
ended:
.if merges
second: cmp     peek1, 0
        beq     done
  .if splits
    .if by_bit
        test    peek1, key
        beq     low1
    .else
        cmp     peek1, key
        blo     low1
    .endif
        mov     out1, in1
        mov     out1, in1
        br      second
  .endif
low1:   mov     out0, in1
        mov     out0, in1
        br      second
done:   mov     null, in1
        mov     null, in1
.endif
.if splits
        mov     out1, 0
        mov     out1, 0
.endif
        mov     out0, in0
        mov     out0, in0
        br      first
)";

/// Goes ahead of `snake` or `multiply`.
inline constexpr std::string_view load_vector = R"(
; Algorithm 8: passes on the x of the cores downstream, fills the data memory, and stores the rest
; in the shared memory. A repeat is limited, so long runs go in blocks.
        .word   left, block
.if is_first
        .alias  vector, in1
.else
        .alias  vector, in0
.endif
.if passed
        mov     left, passed
pass:   min     block, left, repeat_limit
        repeat  block
        mov     out0, vector
        end
        sub     left, left, block
        bne.likely pass
.endif
        repeat  near
        mov     [ag0+], vector
        end
.if stored
        write   base
        mov     left, stored
store:  min     block, left, repeat_limit
        repeat  block
        mov     mem, vector
        end
        sub     left, left, block
        bne.likely store
.endif
)";

inline constexpr std::string_view snake = R"(
; Algorithm 10: multiplies the entries from boundary `low` up, and passes on the others. Between
; cores, the tag that ends a row is followed by the row's sum so far.
        .word   slot, address
row:    clear
next:   sub     slot, in0, low
.if is_last
        blo     done
.else
        bhs     own
        add     out0, slot, low
        beq     done
        mov     out0, in0
        br      next
.endif
own:
.if far
        sub     address, slot, near
        blo     local
  .if base
        add     address, address, base
  .endif
        read    address, 1
        mac     in0, mem
        br      next
.endif
local:  mac     in0, [slot]
        br      next
done:
.if is_first
        mov     out0, acc
.else
        plus    out0, acc, in0
.endif
        br      row
)";

inline constexpr std::string_view multiply = R"(
; Algorithms 11 and 12: turns the entries from boundary `low` up into products, and passes on all
; else in order. Without `tags`, only the second word of each pair leaves.
        .word   slot, address
next:   sub     slot, in0, low
.if forwards
  .if alone
        bhs.likely own
  .else
        bhs     own
  .endif
  .if tags
        add     out0, slot, low
  .endif
        mov     out0, in0
        br      next
.endif
own:
.if interleaved
        shr     slot, slot, 2           ; this lane has every fourth column
.endif
.if far
        sub     address, slot, near
        blo     local
  .if base
        add     address, address, base
  .endif
        read    address, 1
  .if tags
        mov     out0, 1
  .endif
        mul     out0, in0, mem
        br      next
.endif
local:
.if tags
        mov     out0, 1
.endif
        mul     out0, in0, [slot]
        br      next
)";

inline constexpr std::string_view sum_counted = R"(
; Sums as many words from in0 as in1 says. If it `halves`, in1 gives a whole row's length, of which
; it has every other entry; the first such core hands the length on to the second.
        .word   left, block, my_turn
.if halves
        mov     my_turn, leads
.endif
row:    clear
.if halves
  .if leads
        mov     out1, peek1
  .endif
        add     left, in1, my_turn
        and     my_turn, left, 1
        shr     left, left, 1
.else
        mov     left, in1
.endif
more:   min     block, left, repeat_limit
        repeat  block
        sum     in0
        end
        sub     left, left, block
        bne     more
        mov     out0, acc
        br      row
)";

inline constexpr std::string_view sum_tagged = R"(
; Sums the products on in0 up to the tag that ends the row.
row:    clear
next:   cmp     in0, 0
        beq     done
        sum     in0
        br      next
done:   mov     null, in0
        mov     out0, acc
        br      row
)";

inline constexpr std::string_view add_pairs = R"(
next:   plus    out0, in0, in1
        br      next
)";

inline constexpr std::string_view window = R"(
; For each tile of rows, in0 brings two lists, each ended by a zero: the new runs of x for the
; window, and the runs of values on diagonals. A run is its length, its window address, its words.
; If it `keeps` values on the chip, a list of their runs comes in between, with its words on in1.
        .word   count
fill:   mov     count, in0
.if keeps
        beq     kept
.else
        beq     next
.endif
.if far
        write   in0
        repeat  count
        mov     mem, in0
        end
.else
        point   ag0, in0
        repeat  count
        mov     [ag0+], in0
        end
.endif
        br      fill
.if keeps
kept:   mov     count, in0
        beq     next
        read    in0, count
        repeat  count
        mul     out0, in1, mem
        end
        br      kept
.endif
next:   mov     count, in0
        beq     fill
.if far
        read    in0, count
        repeat  count
        mul     out0, in0, mem
        end
.else
        point   ag0, in0
        repeat  count
        mul     out0, in0, [ag0+]
        end
.endif
        br      next
)";

inline constexpr std::string_view recite = R"(
; Sends the `words` that its memory keeps from `first` on: `blocks` of 1024, and then the `rest`.
        .word   left
        read    first, words
        mov     left, blocks
block:  beq     last
        repeat  1024
        mov     out0, mem
        end
        sub     left, left, 1
        br      block
last:   repeat  rest
        mov     out0, mem
        end
)";

inline constexpr std::string_view sum_tile = R"(
; Keeps a tile of y in data memory. For each tile, in1 brings its height, its sums so far if it
; `carries` any, and a list of the length and first row of each run of products on in0.
        .word   rows, count
tile:   mov     rows, in1
        point   ag0, 0
        repeat  rows
.if carries
        mov     [ag0+], in1
.else
        mov     [ag0+], 0
.endif
        end
next:   mov     count, in1
        beq     done
        point   ag0, peek1
        point   ag1, in1
        repeat  count
        plus    [ag0+], [ag1+], in0
        end
        br      next
done:   point   ag0, 0
        repeat  rows
        mov     out0, [ag0+]
        end
        br      tile
)";

}  // namespace diasolve::asap3::listings

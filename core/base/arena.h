/* A bump allocator whose allocations are all released at once. */
#ifndef MSV_BASE_ARENA_H
#define MSV_BASE_ARENA_H

#include "moonsieve.h"

typedef struct msv_arena_block msv_arena_block;

/* Allocations are 8-byte aligned, and valid until the next msv_arena_reset or msv_arena_free. */
typedef struct msv_arena {
  msv_allocator allocator;
  msv_arena_block *blocks;
  char *next, *end;   /* the unused range of the newest shared block */
  size_t block_size;  /* size of the next shared block */
  char *single_block; /* start of the only block, or nullptr unless there is exactly one */
} msv_arena;

/* Initializes an empty arena. Copies `allocator`, which must not be nullptr. */
void msv_arena_init(msv_arena *arena, const msv_allocator *allocator);

/* Releases every block. `arena` is then empty, and can be used again. */
void msv_arena_free(msv_arena *arena);

/* The slow path of msv_arena_alloc, which allocates a new block. Returns nullptr when out of memory. */
[[nodiscard]] void *msv_arena_alloc_slow(msv_arena *arena, size_t size);

/* Grows `allocation` from `size` to `new_size` bytes, in place if possible. `allocation` may be nullptr if `size` is
 * 0. Returns nullptr when out of memory; `allocation` then remains valid. */
[[nodiscard]] void *msv_arena_realloc(msv_arena *arena, void *allocation, size_t size, size_t new_size);

/* The slow path of msv_arena_reset. Releases every block, and sizes the next one to hold their total. */
void msv_arena_merge_blocks(msv_arena *arena);

/* Rounds `size` up to a multiple of 8. */
static inline size_t msv_align_size(size_t size) {
  return (size + 7) & ~(size_t)7;
}

/* Returns `size` uninitialized bytes owned by `arena`, or nullptr when out of memory. */
[[nodiscard]] static inline void *msv_arena_alloc(msv_arena *arena, size_t size) {
  if (size >= (size_t)(arena->end - arena->next))
    return msv_arena_alloc_slow(arena, size);
  void *allocation = arena->next;
  arena->next += msv_align_size(size);
  return allocation;
}

/* Invalidates every allocation. A single block is kept for reuse, so a warm arena does not call its allocator. */
static inline void msv_arena_reset(msv_arena *arena) {
  if (arena->single_block)
    arena->next = arena->single_block;
  else
    msv_arena_merge_blocks(arena);
}

#endif

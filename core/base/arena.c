#include "base/arena.h"
#include <stdint.h>
#include <string.h>

constexpr int FIRST_BLOCK = 8192;
constexpr int LARGE_PIECE = 256 * 1024;
constexpr int LARGEST_KEPT_BLOCK = 16 * 1024 * 1024;

/* Sanitizer builds give each piece its own block, so that an overrun is seen. */
#ifdef MSV_SANITIZED
constexpr bool SEPARATE_PIECES = true;
#else
constexpr bool SEPARATE_PIECES = false;
#endif

struct msv_arena_block {
  msv_arena_block *next;
  size_t size;
  bool shared; /* else it is one piece, and can be resized */
  alignas(8) char data[];
};

void msv_arena_init(msv_arena *arena, const msv_allocator *allocator) {
  *arena = (msv_arena){.allocator = *allocator, .block_size = FIRST_BLOCK};
}

void msv_arena_free(msv_arena *arena) {
  msv_allocator allocator = arena->allocator;
  for (msv_arena_block *block = arena->blocks, *next; block; block = next) {
    next = block->next;
    allocator.resize(allocator.context, block, 0);
  }
  msv_arena_init(arena, &allocator);
}

static size_t capped(size_t block_size) {
  return block_size < LARGEST_KEPT_BLOCK ? block_size : LARGEST_KEPT_BLOCK;
}

void msv_arena_merge_blocks(msv_arena *arena) {
  if (!arena->blocks)
    return;
  size_t total = 0;
  for (msv_arena_block *block = arena->blocks; block; block = block->next)
    total += block->size;
  msv_arena_free(arena);
  arena->block_size = capped(msv_align_size(total + total / 4));
}

static msv_arena_block *resize_block(msv_arena *arena, msv_arena_block *block, size_t size) {
  block =
      size < SIZE_MAX / 4 ? arena->allocator.resize(arena->allocator.context, block, sizeof *block + size) : nullptr;
  if (block)
    block->size = size;
  return block;
}

void *msv_arena_alloc_slow(msv_arena *arena, size_t size) {
  bool shared = !SEPARATE_PIECES && (size < LARGE_PIECE || (!arena->blocks && size < arena->block_size));
  size_t block_size = !shared ? size : size < arena->block_size ? arena->block_size : msv_align_size(2 * size);
  msv_arena_block *block = resize_block(arena, nullptr, block_size);
  if (!block)
    return nullptr;
  block->next = arena->blocks;
  block->shared = shared;
  arena->blocks = block;
  arena->single_block = shared && !block->next ? block->data : nullptr;
  if (shared) {
    arena->next = block->data + msv_align_size(size);
    arena->end = block->data + block_size;
    arena->block_size = capped(2 * block_size);
  }
  return block->data;
}

static msv_arena_block **link_to_own_block(msv_arena *arena, const void *piece) {
  for (msv_arena_block **link = &arena->blocks; *link; link = &(*link)->next)
    if ((*link)->data == piece)
      return (*link)->shared ? nullptr : link;
  return nullptr;
}

void *msv_arena_realloc(msv_arena *arena, void *allocation, size_t size, size_t new_size) {
  if (size == 0)
    return msv_arena_alloc(arena, new_size);
  char *start = allocation;
  if (start + msv_align_size(size) == arena->next && new_size < (size_t)(arena->end - start)) {
    arena->next = start + msv_align_size(new_size);
    return allocation;
  }
  msv_arena_block **link = size >= LARGE_PIECE ? link_to_own_block(arena, allocation) : nullptr;
  if (link) {
    msv_arena_block *block = resize_block(arena, *link, new_size);
    if (!block)
      return nullptr;
    *link = block;
    return block->data;
  }
  void *moved = msv_arena_alloc(arena, new_size);
  return moved ? memcpy(moved, allocation, size) : nullptr;
}

// The call tree of a selection, under a list of keys. Every table and export is derived from it.
//
// Each key of the whole sample makes one level. The frame keys together make the levels of the call
// stack, at the place of the first of them in the list.
#pragma once

#include "query/keys.h"
#include "query/selection.h"

// Node 0 is the root, and has no label. A parent has a lower id than its children.
typedef struct {
    uint32_t parent, label;
    uint32_t first_child, next_sibling;
    Cost self, total;
} TreeNode;

typedef struct {
    const Profile *profile;
    Table labels, nodes;
} Tree;

// Call the deinit on failure too.
Error *tree_init(Tree *tree, const Selection *selection, const KeyList *keys);
// The other way up: the children of the root are the frames of the functions that `wanted` marks
// (by string id), and the children of a node are its callers.
Error *tree_init_callers(Tree *callers, const Tree *tree, const bool *wanted);
void tree_deinit(Tree *tree);

static inline const TreeNode *tree_node(const Tree *tree, uint32_t id) {
    return table_row(&tree->nodes, id);
}

static inline const Label *tree_label(const Tree *tree, uint32_t node) {
    return table_row(&tree->labels, tree_node(tree, node)->label);
}

// Visits each node on the way down and again on the way up, costliest child first. It needs no
// memory, so depth is no concern. Start with {.tree = tree}.
typedef struct {
    const Tree *tree;
    uint32_t node;
    uint32_t depth; // 1 for the children of the root
    bool leaving;   // set it on entering a node, to skip all below
} TreeWalk;

bool tree_walk_next(TreeWalk *walk);

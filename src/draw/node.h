/*
 * node.h
 *		This database's place in a Citus cluster.
 */
#ifndef SKGEN_NODE_H
#define SKGEN_NODE_H

#define COORDINATOR_GROUP 0

typedef enum NodeRole
{
	NODE_WITHOUT_CITUS,
	NODE_COORDINATOR,
	NODE_WORKER,
	NODE_UNSYNCED_WORKER, /* has no metadata, and so does not know its group */
} NodeRole;

typedef struct ThisNode
{
	NodeRole role;
	int32 group;
	bool in_cluster; /* false while Citus is installed and has no nodes */
} ThisNode;

extern ThisNode this_node(void);
extern bool node_serves_another(void);
extern bool node_has_citus_library(void);
extern void node_init(void);

static inline bool
node_is_worker(ThisNode node)
{
	return node.role == NODE_WORKER || node.role == NODE_UNSYNCED_WORKER;
}

#endif /* SKGEN_NODE_H */

/*
 * full_shm.c
 *		For tests: makes /dev/shm look full, as it soon is in a container.
 *
 * Under LD_PRELOAD, shared memory cannot be allocated for as long as the file
 * named by $FULL_SHM_FLAG exists.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

__attribute__((visibility("default"))) int
posix_fallocate(int fd, off_t offset, off_t length)
{
	const char *flag = getenv("FULL_SHM_FLAG");
	struct statfs system;

	if (flag != NULL && access(flag, F_OK) == 0 && fstatfs(fd, &system) == 0 &&
		system.f_type == TMPFS_MAGIC)
		return ENOSPC;

	return fallocate(fd, 0, offset, length) == 0 ? 0 : errno;
}

"""The operating system's usual complaints, in the reader's language."""

import errno

from tahsil.core.i18n import N_, _

_REASONS = {
    errno.EACCES: N_("permission is denied"),
    errno.EPERM: N_("permission is denied"),
    errno.ENOENT: N_("there is no such file or folder"),
    errno.EEXIST: N_("a file of this name is there already"),
    errno.EISDIR: N_("this is a folder"),
    errno.ENOTDIR: N_("this is not a folder"),
    errno.ENOSPC: N_("the disk is full"),
    errno.EROFS: N_("the disk is read-only"),
    errno.ENAMETOOLONG: N_("the name is too long"),
    errno.EADDRINUSE: N_("another program is using it"),
    errno.EADDRNOTAVAIL: N_("this is not an address of this computer"),
}


def in_words(error: OSError) -> str:
    known = _REASONS.get(error.errno or 0)
    return _(known) if known else error.strerror or str(error)

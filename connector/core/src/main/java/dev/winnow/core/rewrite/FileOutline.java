package dev.winnow.core.rewrite;

import dev.winnow.core.model.DataFile;
import java.io.Serializable;
import java.util.Set;

/** A file's size, and its top-level columns by their stored names. */
public record FileOutline(DataFile file, Set<String> columns) implements Serializable {}

/**
 * The rewrite protocol: plan from one state, write new files in tasks, swap them in one commit. A
 * job plugs in a {@link dev.winnow.core.rewrite.RewritePlan}, and an engine a {@link
 * dev.winnow.core.rewrite.TableExecutor}.
 */
package dev.winnow.core.rewrite;

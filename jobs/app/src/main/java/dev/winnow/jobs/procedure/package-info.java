/** Jobs as SQL procedures. It only maps arguments onto a job and the job's result onto rows. */
package dev.winnow.jobs.procedure;

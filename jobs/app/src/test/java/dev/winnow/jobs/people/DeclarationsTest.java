package dev.winnow.jobs.people;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The properties that say where people are. */
class DeclarationsTest extends PeopleTest {
  private List<String> declared() {
    return rows(
        sql("SHOW TBLPROPERTIES events").filter("key RLIKE '^(subject|identifier|mention)'"));
  }

  @Test
  void aPathIsCheckedWhenItIsSet() {
    create(
        "u STRING, s STRUCT<id: STRING, n: DOUBLE>, a ARRAY<STRING>, v VARIANT, r STRING NOT NULL",
        "'identifier.user_id' = 'u'");
    Map<String, String> refusals = new LinkedHashMap<>();
    refusals.put("'mention.email' = 's.idd'", "The nearest is 'id'");
    refusals.put("'mention.email' = 'u.mail'", "write u:mail");
    refusals.put("'mention.email' = 'a[0]'", "needs no index");
    refusals.put("'mention.email' = 'v:a:b'", "Cannot read the path");
    refusals.put("'mention.email' = 'v'", "write v:*");
    refusals.put("'mention.email' = 's.n'", "it is DOUBLE");
    refusals.put("'mention.email' = 's.n:*'", "no text");
    refusals.put("'mention.email' = 'r'", "NOT NULL");
    refusals.put("'mention.email' = 'U'", "one or the other");
    refusals.put("'identifier.device' = 's.id'", "without a subject");
    refusals.put("'identifier.Device' = 's.id'", "lower-case");
    refusals.put("'mention.ticket' = 'a'", "Choose another");
    refusals.put("'subject' = 'a'", "one subject");
    refusals.put("'subject' = 's.id'", "as an identifier too");

    refusals.forEach(
        (property, message) ->
            assertThat(failure("ALTER TABLE events SET TBLPROPERTIES (" + property + ")"))
                .contains(message));

    assertThat(commits()).isEqualTo(1);
  }

  @Test
  void pathsFollowRenamesAndComeBackWithTheirColumns() {
    create(
        "s STRUCT<id: STRING>, m MAP<STRING, STRUCT<mail: STRING>>, j STRING",
        "'subject' = 's.id', 'identifier.user_id' = 's.id', 'mention.email' = \"m['a,b'].mail,"
            + " j:ship.`e.mail`, j:*\"",
        "struct('ann'), NULL, NULL");

    sql("ALTER TABLE events RENAME COLUMN s TO `the user`");
    sql("ALTER TABLE events RENAME COLUMN m.value.mail TO address");
    sql("ALTER TABLE events DROP COLUMN j");
    assertThat(declared())
        .containsExactly(
            "identifier.user_id,`the user`.id",
            "mention.email,m['a,b'].address",
            "subject,`the user`.id");

    call("restore", "commit => 1");
    assertThat(declared())
        .contains("mention.email,m['a,b'].mail, j:ship.`e.mail`, j:*", "subject,s.id");
    assertThat(brief(erase(file("ticket,user_id\nT1,ann")))).containsExactly("T1,gone,1,0");
  }

  @Test
  void aReplaceKeepsThemOrMustRestateThem() {
    createDeclared();

    sql("CREATE OR REPLACE TABLE events AS SELECT __time, u, e FROM events");
    assertThat(declared())
        .containsExactly("identifier.email,e", "identifier.user_id,u", "subject,u");

    assertThat(failure("CREATE OR REPLACE TABLE events AS SELECT __time, u, e AS mail FROM events"))
        .contains("State identifier.email");
  }
}

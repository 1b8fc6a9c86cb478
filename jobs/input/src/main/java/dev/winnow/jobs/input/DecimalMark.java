package dev.winnow.jobs.input;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What a file has between a number's whole part and its fraction. Semicolons separate the cells
 * where people write 1,5 and mean twelve hundred by 1.200, but elsewhere too.
 */
public enum DecimalMark {
  /** The file has no semicolons between its cells, so this is always a point. */
  POINT,
  /** Its first records show neither mark for certain, or both. */
  EITHER,
  POINT_SHOWN,
  COMMA_SHOWN;

  private static final Pattern FRACTION = Pattern.compile("-?\\d+[.,]\\d+");
  private static final Pattern THOUSANDS = Pattern.compile("-?[1-9]\\d{0,2}[.,]\\d{3}");

  static DecimalMark of(char separator, List<List<String>> sample) {
    if (separator != ';') {
      return POINT;
    }
    Set<DecimalMark> shown =
        sample.stream()
            .flatMap(List::stream)
            .map(String::strip)
            .filter(cell -> FRACTION.matcher(cell).matches() && !EITHER.mayGroupThousands(cell))
            .map(DecimalMark::in)
            .collect(Collectors.toSet());
    return shown.size() == 1 ? shown.iterator().next() : EITHER;
  }

  static DecimalMark in(String fraction) {
    return fraction.contains(",") ? COMMA_SHOWN : POINT_SHOWN;
  }

  /** Whether a number might as well be a thousand times larger. */
  boolean mayGroupThousands(String number) {
    return this != POINT && THOUSANDS.matcher(number).matches();
  }

  /**
   * A cell with a point for its mark. It is empty if the file shows that its mark groups thousands.
   */
  String withPoint(String cell) {
    if (this == POINT) {
      return cell;
    }
    return this != EITHER && this != in(cell) && mayGroupThousands(cell)
        ? ""
        : cell.replace(',', '.');
  }
}

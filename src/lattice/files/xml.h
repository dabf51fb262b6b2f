/* The values in a short record of XML. */
#ifndef LATTICE_FILES_XML_H
#define LATTICE_FILES_XML_H

#include "matrix/files/scanner.h"

typedef struct xml_value {
    char text[64];
} xml_value;

/* The text of the first element of this name, in any namespace, without the white space round it. It is empty if there
 * is none, as in an empty record. */
xml_value xml_value_of(word record, const char *name);

#endif

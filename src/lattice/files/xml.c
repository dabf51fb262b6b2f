#include "lattice/files/xml.h"

#include <expat.h>
#include <string.h>

enum { LONGEST_RECORD = 1 << 14 };

typedef struct search {
    const char *name;
    bool is_inside, is_found;
    size_t length;
    xml_value value;
} search;

static void on_start(void *data, const char *name, const char **attributes)
{
    (void)attributes;
    search *s = data;
    const char *colon = strchr(name, ':');
    s->is_inside = !s->is_found && strcmp(colon ? colon + 1 : name, s->name) == 0;
    if (s->is_inside) s->length = 0;
}

static void on_text(void *data, const char *text, int length)
{
    search *s = data;
    for (int i = 0; s->is_inside && i < length && s->length + 1 < sizeof s->value.text; i++)
        if ((unsigned char)text[i] > ' ')
            s->value.text[s->length++] = text[i];
        else if (s->length && s->value.text[s->length - 1] != ' ')
            s->value.text[s->length++] = ' ';
}

static void on_end(void *data, const char *name)
{
    (void)name;
    search *s = data;
    s->is_found |= s->is_inside;
    s->is_inside = false;
}

/* Returns how far the text was well formed, which is at least one byte. */
static size_t parse(search *s, const char *text, size_t length)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser) return length;
    s->is_inside = false;
    XML_SetUserData(parser, s);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    const bool is_whole = XML_Parse(parser, text, (int)length, true) == XML_STATUS_OK;
    const XML_Index reached = XML_GetCurrentByteIndex(parser);
    XML_ParserFree(parser);
    return is_whole ? length : reached > 0 ? (size_t)reached : 1;
}

/* Archives hold records with a broken prologue, so parsing goes on from the next tag after a fault. */
xml_value xml_value_of(word record, const char *name)
{
    search s = {.name = name};
    const size_t length = record.length < LONGEST_RECORD ? record.length : LONGEST_RECORD;
    for (size_t at = 0; at < length && !s.is_found;)
        at += record.text[at] == '<' ? parse(&s, record.text + at, length - at) : 1;
    if (s.length && s.value.text[s.length - 1] == ' ') s.length--;
    s.value.text[s.is_found ? s.length : 0] = '\0';
    return s.value;
}
